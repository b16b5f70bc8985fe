// Packed weights in checkpoints and embedded headers.

#include "../io/files.hpp"
#include "../io/files/packed_weights.h"
#include "formats.hpp"

namespace packed_files {
namespace {

using Names = std::vector<std::string>;

struct Sighted {
  nn::Conv2d<float, 8, 17, 2> conv;
  Reader reader;
  TFDSL_FIELDS(Sighted, conv, reader);
};

std::vector<std::byte> floats_of(const auto& packed) {
  return io::to_safetensors(widened(*packed));
}

TEMPLATE_TEST_CASE("a packed model saves and loads exactly, and loads from floats as it packs", "",
                   float, bfloat16, float16, Q8_0, Q4_0, Int8) {
  using Small = Packed<TestType, Sighted, "head">;
  const Sighted model;
  const Small packed(model);
  for (const auto layout : {io::KernelLayout::tensorflow, io::KernelLayout::pytorch}) {
    const auto saved = io::to_safetensors(packed, {.layout = layout});
    for (const auto& file : {saved, io::to_safetensors(model, {.layout = layout})}) {
      const auto loaded = io::load_new<Small>(file);
      CHECK((io::to_safetensors(loaded, {.layout = layout}) == saved));
      CHECK(!keeps_floats(loaded));
    }
    Packed<AsStored, Sighted, "head"> any;
    io::load(saved, any);
    CHECK(formats_in(any) == formats_in(packed));
    CHECK((io::to_safetensors(io::load_new<Sighted>(saved, {.cast_dtypes = true})) ==
           floats_of(packed)));
  }
  CHECK(!keeps_floats(packed));
}

TEST_CASE("a large weight is packed some channels at a time, also from its parts") {
  const auto part = [](Index columns) {
    return random_normal<float, Shape<2048, dynamic>>(columns);
  };
  const auto first = part(70);
  const auto second = part(100);
  using Layer = nn::Dense<float, 2048, dynamic, nn::NoBias>;
  Layer whole(170);
  whole.weight = concat<1>(first, second);
  const auto wanted = io::to_safetensors(pack<Q8_0>(whole));
  const auto check = [&](const io::NamedTensors& tensors, io::KernelLayout layout) {
    const io::LoadOptions options{.layout = layout, .parts = {{"weight", {"a", "b"}}}};
    CHECK((io::to_safetensors(io::load_new<Packed<Q8_0, Layer>>(io::to_safetensors(tensors),
                                                                options, 170)) == wanted));
  };
  check({{"a", first}, {"b", second}}, io::KernelLayout::tensorflow);
  check({{"a", transpose(first)}, {"b", transpose(second)}}, io::KernelLayout::pytorch);

  std::array<Packed<Q8_0, Layer>, 2> apart{Packed<Q8_0, Layer>(70), Packed<Q8_0, Layer>(100)};
  const auto named = [](const std::string& path) { return path == "0.weight" ? "a" : "b"; };
  io::load(wanted, apart, {.rename = named, .parts = {{"weight", {"a", "b"}}}});
  CHECK((doubles(apart[1]->weight) == doubles(*pack<Q8_0>(second))));
}

TEST_CASE("a file that does not suit a packed model changes nothing") {
  Reader broken;
  const auto quantized = io::to_safetensors(pack<Q4_0>(broken));
  broken.head.weight.mutate([](auto values) { values[5] = not_a_number; });
  Packed<Q8_0, Reader> packed;
  const auto before = io::to_safetensors(packed);
  CHECK_FAILS(FormatError, R"("head.weight" holds nan, which cannot be packed)",
              io::load(io::to_safetensors(broken), packed));
  CHECK_FAILS(FormatError,
              R"("head.weight" is Q4_0 in the file, but Q8_0 here; .cast_dtypes would)",
              io::load(quantized, packed));
  CHECK_FAILS(FormatError, "is Q4_0 in the file, but float32 here", io::load(quantized, broken));
  CHECK((io::to_safetensors(packed) == before));
  io::load(quantized, packed, {.cast_dtypes = true});
  CHECK(formats_in(packed).at(3) == "head.weight: Q8_0");

  using Open = nn::Dense<float, dynamic, dynamic, nn::NoBias>;
  CHECK_FAILS(FormatError, "has 40 numbers for each channel",
              io::load_new<Packed<Q8_0, Open>>(io::to_safetensors(Open(40, 2)), {}, 40, 2));
  const auto square = io::to_safetensors(pack<Q8_0>(Open(32, 32)));
  CHECK_FAILS(FormatError,
              "has the rows [32, 32] in the file, which do not make the sizes [64, 32]",
              io::load_new<Packed<Q8_0, Open>>(square, {}, 64, 32));
  CHECK_FAILS(FormatError, "was packed along its other axis",
              io::load_new<Packed<Q8_0, nn::Embedding<float, 32, 32>>>(square));
  const io::NamedTensors odd{{"weight", zeros<std::uint8_t, Shape<2, 35>>()}};
  CHECK_FAILS(
      FormatError, R"("weight" is uint8 [2, 35], which are no rows of "Q8_0")",
      io::load_new<Open>(io::to_safetensors(odd, {.metadata = {{"tfdsl.packed.weight", "Q8_0"}}}),
                         {}, 32, 2));
}

TEST_CASE(
    "a model loads packed straight from its floats, and a copy from within loads its own file") {
  const File file("");
  const auto& path = file.path;
  io::save(path, Reader());
  // [load-packed]
  const auto small = io::load_new<Packed<Q4_0, Reader, "head">>(path);
  // [/load-packed]
  Reader copy = *small;
  io::load(io::to_safetensors(copy), copy);
  CHECK(formats_in(copy) == formats_in(small));
  CHECK(formats_in(copy).size() == 3);
}

TEST_CASE("a field that the file lacks is drawn and packed") {
  const auto loaded = io::load_new<Packed<Q4_0, Reader>>(
      io::to_safetensors(Reader(), {.skip = {"head"}}), {.allow_missing = true});
  CHECK(formats_in(loaded).size() == 4);
}

/// One weight in each format, all with the same numbers.
struct EachFormat {
  using Matrix = Floats<32, 2>;
  static Matrix numbers() { return counting<float, Shape<32, 2>>() / 8 - 3; }

  Packed<float, Matrix> a{numbers()};
  Packed<bfloat16, Matrix> b{numbers()};
  Packed<float16, Matrix> c{numbers()};
  Packed<Q8_0, Matrix> d{numbers()};
  Packed<Q4_0, Matrix> e{numbers()};
  Packed<Int8, nn::Embedding<float, 32, 2>> f = [] {
    nn::Embedding<float, 32, 2> table;
    table.weight = numbers();
    return pack<Int8>(table);
  }();
  TFDSL_FIELDS(EachFormat, a, b, c, d, e, f);
};

EachFormat cleared() {
  EachFormat model;
  for_each_field([](const Field& /*field*/, auto& tensor) { tensor = zeros_like(tensor); }, model);
  return model;
}

TEST_CASE("a checkpoint of the second version stays as it was written") {
  const auto wanted = io::to_safetensors(EachFormat());
  EachFormat loaded = cleared();
  CHECK(io::load(own_file("version2.safetensors"), loaded).metadata.at("tfdsl.version") == "2");
  CHECK((io::to_safetensors(loaded) == wanted));
  CHECK(detail::text_of(wanted) == content_of(own_file("version2.safetensors")));
}

TEST_CASE("packed weights are embedded as they are, and floats are packed when they load") {
  const Scratch folder;
  io::save_embedded(folder.path / "packed_weights.h", EachFormat(), "packed_weights");
  CHECK(content_of(folder.path / "packed_weights.h") == content_of(own_file("packed_weights.h")));
  EachFormat loaded = cleared();
  load_embedded(packed_weights, loaded);
  CHECK((io::to_safetensors(loaded) == io::to_safetensors(EachFormat())));

  EmbeddedTensor only = packed_weights[4];
  only.path = "";
  CHECK_FAILS(FormatError, R"(packed as "Q4_0", so the model must)",
              load_embedded(std::span(&only, 1), loaded.d));
  const auto floats = fill<float, Shape<32, 2>>(127);
  only.format = "";
  only.bytes = detail::text_of(std::as_bytes(floats.values()));
  load_embedded(std::span(&only, 1), loaded.d);
  CHECK(formats_in(loaded.d) == Names{": Q8_0"});
  CHECK(loaded.d->at(31, 1) == 127);
}

}  // namespace
}  // namespace packed_files
