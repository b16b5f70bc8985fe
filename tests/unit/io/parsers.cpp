#include "parsers.hpp"

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <tfdsl/io.hpp>
#include <tfdsl/io/json.hpp>
#include <tfdsl/packed.hpp>

namespace parsing {
namespace {

using namespace tfdsl;

constexpr io::Limits small{.max_bytes = 1U << 20U,
                           .max_header_bytes = 1U << 16U,
                           .max_record_bytes = 1U << 16U,
                           .max_fill_bytes = 1U << 16U,
                           .max_image_pixels = 1U << 16U};

io::Source source(std::string_view bytes) { return io::Source::from_memory(bytes, "sample"); }

/// Runs them all, and then throws the first refusal.
void each_of(std::initializer_list<std::function<void()>> readers) {
  std::exception_ptr first;
  for (const auto& read : readers) {
    try {
      read();
    } catch (const FormatError&) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

/// What is read must also be written, and read back the same.
template <class X>
void message(std::string_view bytes) {
  const std::string written = io::to_proto(io::load_proto<X>(source(bytes), small));
  try {
    if (io::to_proto(io::from_proto<X>(written)) == written) return;
  } catch (const FormatError& error) {
    // An entry of a map that had no value is written with one, a level deeper.
    if (std::string_view(error.what()).find("nested past") != std::string_view::npos) return;
  }
  throw std::logic_error("a message did not survive being written and read");
}

void idx(std::string_view bytes) { io::load_idx(source(bytes), small); }
void npy(std::string_view bytes) { io::to_proto(io::load_npy(source(bytes), small)); }
void image(std::string_view bytes) { io::load_image<1>(source(bytes), small); }
void npz(std::string_view bytes) { io::load_npz(source(bytes), small); }

/// Into the fields of files/version2.safetensors and files/packed.gguf.
void packed_fields(std::string_view bytes) {
  struct Fields {
    Packed<Int8, Tensor<float, Shape<dynamic, dynamic>>> a, d;
    Tensor<float, Shape<dynamic, dynamic>> e;
    nn::Embedding<float, dynamic, dynamic> f{0, 0};
    TFDSL_FIELDS(Fields, a, d, e, f);
  } fields;
  io::load(source(bytes), fields,
           {.cast_dtypes = true, .allow_missing = true, .allow_unused = true, .limits = small});
}

void gguf(std::string_view bytes) {
  each_of({[&] { io::load_gguf_metadata(source(bytes), small); }, [&] { packed_fields(bytes); }});
}

void safetensors(std::string_view bytes) {
  struct Net {
    nn::Dense<float, 2, 3> hidden;
    Tensor<std::complex<double>, Shape<dynamic>> open;
    TFDSL_FIELDS(Net, hidden, open);
  } net;
  optim::Accumulate minimizer(optim::Adam<float>(), 2);
  data::Position position;
  const io::Checkpoint run(net, {{"adam", minimizer, net.hidden}, {"position", position}});
  const io::LoadOptions lenient{
      .cast_dtypes = true, .allow_missing = true, .allow_unused = true, .limits = small};
  each_of({[&] { io::load_safetensors(source(bytes), small); },
           [&] { io::load(source(bytes), run, lenient); }, [&] { packed_fields(bytes); }});
}

void pickle(std::string_view bytes) {
  nn::Dense<float, dynamic, dynamic> layer(0, 0);
  const io::LoadOptions lenient{.cast_dtypes = true,
                                .allow_missing = true,
                                .allow_unused = true,
                                .part = "model",
                                .limits = small};
  each_of({[&] { io::load_pytorch(source(bytes), {.cast_dtypes = true, .limits = small}); },
           [&] { io::load(source(bytes), layer, lenient); }});
}

/// An index in memory is checked whole, and then refused, so no file is opened.
void shard_index(std::string_view bytes) { io::load_pytorch(source(bytes), small); }

void tfrecord(std::string_view bytes) {
  for (auto records = io::read_records(source(bytes), small); records.next();) {
  }
}

void example(std::string_view bytes) {
  const std::array batch{
      io::Record{std::string(bytes), std::make_shared<const std::string>("sample")}};
  const auto typed = [&] {
    io::parse_examples(batch, io::FixedFeature<float, Shape<2>>{"score", {0}},
                       io::FixedFeature<std::string>{"name", {""}},
                       io::RaggedFeature<std::int64_t>{"label"},
                       io::SequenceFeature<float, Shape<2>>{"frames"});
  };
  each_of(
      {[&] { message<io::SequenceExample>(bytes); }, [&] { message<io::Example>(bytes); }, typed});
}

void tensor(std::string_view bytes) {
  each_of({[&] { message<AnyTensor>(bytes); }, [&] { message<PartialShape>(bytes); }});
}

void attribute(std::string_view bytes) {
  each_of({[&] { message<io::AttrValue>(bytes); }, [&] { message<io::GraphDef>(bytes); }});
}

void summary(std::string_view bytes) { io::load_proto<io::Summary>(source(bytes), small); }

void csv(std::string_view bytes) {
  const auto named = [&] {
    io::load_csv(source(bytes), {.limits = small}, io::CsvColumn<float>{"price"},
                 io::CsvColumn<std::string>{"city"}, io::CsvColumn<std::int16_t>{"rooms", 0},
                 io::CsvColumn<bool>{"sold", false});
  };
  const auto single = [&] {
    io::load_csv(source(bytes), {.limits = small}, io::CsvColumn<double>{"price"});
  };
  const auto bare = [&] {
    io::load_csv(source(bytes), {.names = {"a", "b"}, .limits = small},
                 io::CsvColumns<std::string>{{"b", "a"}});
  };
  each_of({named, single, bare, [&] { io::load_text(source(bytes), {.limits = small}); },
           [&] { io::load_json(source(bytes), small); }});
}

}  // namespace
}  // namespace parsing

const std::map<std::string, void (*)(std::string_view), std::less<>>& parsers() {
  using namespace parsing;
  static const std::map<std::string, void (*)(std::string_view), std::less<>> all{
      {"idx", idx},           {"npy", npy},
      {"npz", npz},           {"safetensors", safetensors},
      {"tfrecord", tfrecord}, {"example", example},
      {"tensor", tensor},     {"attribute", attribute},
      {"summary", summary},   {"csv", csv},
      {"image", image},       {"pickle", pickle},
      {"index", shard_index}, {"gguf", gguf}};
  return all;
}

/// The environment variable PARSER names the target.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const name = std::getenv("PARSER");
  static const auto parse = parsers().at(name != nullptr ? name : "");
  try {
    parse({data, size});
  } catch (const tfdsl::FormatError&) {
    return 0;
  }
  return 0;
}
