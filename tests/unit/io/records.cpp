#include <tfdsl/io/streams/crc32c.hpp>

#include "files.hpp"

namespace records {
namespace {

std::vector<std::string> all_of(const io::Source& source, const io::Limits& limits = {}) {
  std::vector<std::string> found;
  for (const io::Record& record : io::read_records(source, limits)) found.push_back(record.bytes);
  return found;
}

std::string file_of(const std::vector<std::string>& items,
                    io::Compression compression = io::Compression::none) {
  const File file("");
  io::RecordWriter writer(file.path, compression);
  for (const std::string& item : items) writer.write(item);
  writer.close();
  return content_of(file.path);
}

std::string field(int tag, const std::string& content) {
  return std::string{static_cast<char>(8 * tag + 2), static_cast<char>(content.size())} + content;
}

std::string example_with(const std::string& name, const std::string& feature) {
  return field(1, field(1, field(1, name) + field(2, feature)));
}

TEST_CASE("CRC-32C has its check values, by instruction and by table") {
  // From RFC 3720, appendix B.4, and the usual check string.
  CHECK(detail::crc32c(std::string(32, '\0')) == 0x8A91'36AA);
  CHECK(detail::crc32c(std::string(32, '\xFF')) == 0x62A8'AB43);
  CHECK(detail::crc32c("123456789") == 0xE306'9283);
  CHECK(~detail::extend_crc32c_by_table(~0U, "123456789") == 0xE306'9283);
}

TEST_CASE("records are written byte for byte as TensorFlow writes them") {
  CHECK(file_of(all_of(real_file("raw.tfrecord"))) == content_of(real_file("raw.tfrecord")));
  const auto examples = all_of(real_file("examples.tfrecord"));
  for (const std::string& bytes : examples) {
    CHECK(io::to_proto(io::from_proto<io::Example>(bytes)).size() == bytes.size());
  }
}

TEST_CASE("100 identical records all come back, under any compression") {
  for (const auto compression :
       {io::Compression::none, io::Compression::gzip, io::Compression::zlib}) {
    for (const auto& items :
         {std::vector(100, "the same"s), std::vector(3, std::string(400'000, 'x')),
          std::vector<std::string>()}) {
      const std::string bytes = file_of(items, compression);
      CHECK(all_of(File(bytes).path) == items);
      CHECK(all_of(in_memory(bytes + bytes)).size() == 2 * items.size());
    }
  }
}

TEST_CASE("a first length that looks like a compressed stream is still a length") {
  for (const std::size_t size : {0x8B1FU, 0x9C78U}) {
    CHECK(all_of(in_memory(file_of({std::string(size, 'x')})))[0].size() == size);
  }
}

TEST_CASE("a damaged record is refused in its turn, with its offset") {
  std::string bytes = file_of({"first", "second"});
  CHECK_FAILS(
      FormatError,
      "a record of 6 bytes is past the limit of 5 bytes (Limits::max_record_bytes) (at byte 21)",
      all_of(in_memory(bytes), {.max_record_bytes = 5}));
  CHECK_FAILS(FormatError, "truncated", all_of(in_memory(bytes.substr(0, 25))));
  bytes[35] ^= 1;
  auto stream = io::read_records(in_memory(bytes));
  CHECK(stream.next().value_or(io::Record()).bytes == "first");
  CHECK_FAILS(FormatError,
              "read_records: sample: it is damaged: a record fails its checksum (at byte 21)",
              stream.next());
  CHECK_FAILS(FormatError, "cannot be read on", stream.next());
}

#ifdef __linux__
TEST_CASE("records are read from a pipe") {
  const std::string bytes = gzipped(file_of({"a", "b"}));
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  CHECK(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  close(ends[1]);
  CHECK(all_of(fmt::format("/dev/fd/{}", ends[0])) == std::vector{"a"s, "b"s});
  close(ends[0]);
}
#endif

TEST_CASE("a writer's file appears when it is closed, and not after an exception") {
  const File file("old");
  CHECK_THROWS([&] {
    io::RecordWriter writer(file.path);
    writer.write("lost");
    throw std::runtime_error("stop");
  }());
  CHECK((content_of(file.path) == "old" && file.folder.file_count() == 1));
  io::RecordWriter(file.path).write("kept");
  CHECK(all_of(file.path) == std::vector{"kept"s});
}

TEST_CASE("lists are read packed and unpacked, and unknown fields are passed over") {
  const std::string unknown = "\x48\x01"s + field(10, "abc") + "\x5D\0\0\0\0"s;
  const std::string integers = field(3, "\x08\x01"s + unknown + field(1, "\x02\x03") + "\x08\x04");
  const std::string floats = field(2, "\x0D\0\0\xC0\x3F"s + field(1, "\0\0\x20\x40"s));
  const std::vector joined{
      unknown + example_with("i", field(1, "") + unknown + integers + field(3, "\x08\x05")) +
      example_with("f", integers) + example_with("f", floats)};
  CHECK(io::from_proto<io::Example>(joined[0]) ==
        io::Example{{{"i", io::Int64List{1, 2, 3, 4, 5}}, {"f", io::FloatList{1.5, 2.5}}}});
  const auto [whole, real] = io::parse_examples(
      joined, io::FixedFeature<std::int64_t, Shape<5>>{"i"}, io::RaggedFeature<float>{"f"});
  CHECK((text(whole) == "[[1, 2, 3, 4, 5]]" && text(real.values) == "[1.5, 2.5]"));
}

TEST_CASE("a schema parses a batch into tensors") {
  const std::vector batch_of_three{
      io::to_proto(io::Example{{{"label", io::Int64List{3}},
                                {"image", io::to_feature(counting<float, Shape<2, 2>>())},
                                {"tags", io::BytesList{"a", "b"}}}}),
      io::to_proto(io::Example{{{"label", io::Int64List{-4}}, {"image", io::Feature()}}}),
      io::to_proto(io::Example{{{"label", io::Int64List{5}},
                                {"tags", io::BytesList{"c"}},
                                {"name", io::BytesList{"x"}}}})};
  const auto [labels, images, names, tags] = io::parse_examples<batch>(
      batch_of_three, io::FixedFeature<std::int64_t>{"label"},
      io::FixedFeature<float, Shape<2, 2>>{"image", 9},
      io::FixedFeature<std::string>{"name", "none"}, io::RaggedFeature<std::string>{"tags"});
  CHECK((has_type<Floats<batch, 2, 2>>(images) &&
         has_type<Tensor<std::int64_t, Shape<batch>>>(tags.counts)));
  CHECK(text(labels) == "[3, -4, 5]");
  check_close(images, {0, 1, 2, 3, 9, 9, 9, 9, 9, 9, 9, 9});
  CHECK(names.to_vector() == std::vector{"none"s, "none"s, "x"s});
  CHECK((tags.values.to_vector() == std::vector{"a"s, "b"s, "c"s} &&
         text(tags.counts) == "[2, 0, 1]"));

  CHECK_FAILS(FormatError,
              "record 0 of the batch: the feature \"name\" is missing, and has no default",
              io::parse_examples(batch_of_three, io::FixedFeature<std::string>{"name"}));
  CHECK_FAILS(FormatError, "\"image\" has 4 values, not 3",
              io::parse_examples(batch_of_three, io::FixedFeature<float, Shape<3>>{"image"}));
  CHECK_FAILS(FormatError, "\"label\" holds int64, not float32",
              io::parse_examples(batch_of_three, io::RaggedFeature<float>{"label"}));
  CHECK_FAILS(ValueError, "2 default values, not 1 or 3",
              io::parse_examples(batch_of_three, io::FixedFeature<float, Shape<3>>{"a", {1, 2}}));
}

TEST_CASE("an int64 list that is present but empty is an empty tensor") {
  const std::vector empty{io::to_proto(io::Example{{{"ids", io::Int64List{}}}})};
  CHECK(empty[0] == example_with("ids", field(3, "")));
  const auto [open, fixed] = io::parse_examples(empty, io::RaggedFeature<std::int64_t>{"ids"},
                                                io::FixedFeature<std::int64_t, Shape<0>>{"ids"});
  CHECK((open.values.size() == 0 && text(open.counts) == "[0]" &&
         fixed.dims() == std::array<Index, 2>{1, 0}));
  CHECK_FAILS(FormatError, "has 0 values, not 1",
              io::parse_examples(empty, io::FixedFeature<std::int64_t>{"ids", {7}}));
}

TEST_CASE("sequences are parsed with their context, and an error names the file") {
  auto batches = io::read_records(real_file("sequence_examples.tfrecord")) | data::batch(2);
  const auto two = batches.next().value_or(std::vector<io::Record>());
  const auto [labels, frames] =
      io::parse_examples(two, io::FixedFeature<std::int64_t>{"label", {-1}},
                         io::SequenceFeature<float, Shape<2>>{"frames"});
  CHECK(text(labels) == "[3, -1]");
  CHECK((text(frames.values) == "[[0.5, 1.5], [-2, 4]]" && text(frames.counts) == "[2, 0]"));
  CHECK_FAILS(FormatError,
              "sequence_examples.tfrecord: the feature \"label\" is missing, and has no default "
              "(at byte 207)",
              io::parse_examples(two, io::FixedFeature<std::int64_t>{"label"}));
  CHECK_FAILS(FormatError, "\"frames\" is a list of a SequenceExample",
              io::parse_examples(two, io::RaggedFeature<float>{"frames"}));
  const auto whole = io::from_proto<io::SequenceExample>(two.at(0));
  CHECK(io::from_proto<io::SequenceExample>(io::to_proto(whole)) == whole);
}

}  // namespace
}  // namespace records

TEST_CASE("a feature of no elements needs no default") {
  const std::vector records{io::to_proto(io::Example{})};
  const auto [none] =
      io::parse_examples(records, io::FixedFeature<float, Shape<0>>{"x", std::vector<float>{}});
  CHECK((none.dim(0) == 1 && none.size() == 0));
}
