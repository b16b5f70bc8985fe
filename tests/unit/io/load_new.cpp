#include "files.hpp"

namespace loading_new {
namespace {

constexpr auto pytorch = io::KernelLayout::pytorch;

using Layer = nn::Dense<float, dynamic, dynamic>;

struct Net {
  Layer hidden;
  nn::Dense<float, 3, 2> head;
  TFDSL_FIELDS(Net, hidden, head);

  explicit Net(Index width) : hidden(width, 3) {}
};

bool is_mapped(const TypedTensor auto& x) { return detail::Access::value(x).buffer->is_borrowed; }

TEST_CASE("load_new constructs a model from its arguments, and draws nothing") {
  struct Watched : Layer {
    explicit Watched(bool& was_drawn) : Layer(4, 3) {
      was_drawn = !detail::Access::value(weight).is_deferred();
    }
  };
  struct Holder {
    Layer layer;
    TFDSL_FIELDS(Holder, layer);
    explicit Holder(bool& was_drawn) : layer(static_cast<const Layer&>(Watched(was_drawn))) {}
  };
  bool was_drawn = false;
  const auto bytes = io::to_safetensors(Holder(was_drawn));
  CHECK(was_drawn);
  CHECK(io::to_safetensors(io::load_new<Holder>(bytes, {}, was_drawn)) == bytes);
  CHECK(!was_drawn);
}

TEST_CASE("what a file leaves, or a constructor reads, is what an ordinary construction gives") {
  struct Reader {
    Net net{4};
    Floats<3, 2> doubled = net.head.weight * 2;
    Floats<3, 3> again;
    TFDSL_FIELDS(Reader, net, doubled, again);

    explicit Reader(Generator& generator) {
      nn::initialize(generator, again, nn::Orthogonal{});
      net.hidden = Layer(generator, 4, 3);
    }
  };
  set_seed(3);
  Generator own(5);
  const Reader ordinary(own);
  const auto next = Net(1).head.weight;

  set_seed(3);
  Generator twin(5);
  const auto left = io::load_new<Reader>(io::to_safetensors({{"again", scalar(1)}}),
                                         {.skip = {"again"}, .allow_missing = true}, twin);
  CHECK(!detail::Access::value(left.net.hidden.weight).is_deferred());
  CHECK(io::to_safetensors(left) == io::to_safetensors(ordinary));
  CHECK(twin == own);
  CHECK(is_identical(Net(1).head.weight, next));
}

TEST_CASE("a failed load_new leaves the default generator, and later layers draw") {
  const auto bytes = io::to_safetensors(Net(4));
  set_seed(3);
  const auto expected = io::to_safetensors(Net(4));
  set_seed(3);
  CHECK_FAILS(FormatError, "load_new: <memory>: it does not fit", io::load_new<Net>(bytes, {}, 5));
  CHECK_FAILS(ShapeError, "negative", io::load_new<Net>(bytes, {}, -1));
  const Net after(4);
  CHECK(!detail::Access::value(after.head.weight).is_deferred());
  CHECK(io::to_safetensors(after) == expected);
}

TEST_CASE("load_new maps what needs no conversion, and load only if it is asked to") {
  const File file("");
  Net net(4);
  io::save(file.path, net);
  CHECK(is_mapped(io::load_new<Net>(file.path, {}, 4).hidden.weight));
  CHECK(!is_mapped(io::load_new<Net>(file.path, {.map = false}, 4).hidden.weight));
  CHECK(!is_mapped(io::load_new<Net>(io::to_safetensors(net), {}, 4).hidden.weight));
  io::load(file.path, net);
  CHECK(!is_mapped(net.hidden.weight));
  io::load(file.path, net, {.map = true});
  CHECK(is_mapped(net.hidden.weight));

  io::save(file.path, net, {.layout = pytorch});
  const auto turned = io::load_new<Net>(file.path, {}, 4);
  CHECK(!is_mapped(turned.hidden.weight));
  CHECK(is_mapped(turned.hidden.bias));
  CHECK(io::to_safetensors(turned) == io::to_safetensors(net));

  const std::string header = R"({"value":{"dtype":"F32","shape":[],"data_offsets":[0,4]}})";
  const File odd(detail::packed(std::uint64_t{header.size()}) + header + detail::packed(1.5F));
  REQUIRE(header.size() % 4 != 0);
  const auto misaligned = io::load_new<Floats<>>(odd.path);
  CHECK(!is_mapped(misaligned));
  CHECK(misaligned.item() == 1.5F);
}

TEST_CASE("a mapped model outlives its file's replacement, and trains without writing to it") {
  const File file("");
  Net copied(4);
  io::save(file.path, copied);
  const std::string saved = content_of(file.path);
  auto mapped = io::load_new<Net>(file.path, {}, 4);
  const auto untouched = io::load_new<Net>(file.path, {}, 4);
  for (Net* net : {&copied, &mapped}) {
    net->hidden.bias.mutate([](auto values) { values[0] = 7; });
    optim::Adam<float> adam;
    minimize_with(
        adam, [](const Net& m) { return sum(m.head(m.hidden(ones<float, Shape<1, 4>>()))); }, *net);
  }
  CHECK(io::to_safetensors(mapped) == io::to_safetensors(copied));
  CHECK(content_of(file.path) == saved);

  io::save(file.path, mapped);
  CHECK(content_of(file.path) != saved);
  remove(file.path);
  CHECK(detail::text_of(io::to_safetensors(untouched)) == saved);
}

template <class Stored>
void check_widened_and_turned(Index in, Index out) {
  Generator generator(1);
  const auto stored =
      cast<Stored>(random_normal<float, Shape<dynamic, dynamic>>(generator, out, in));
  const auto bytes = io::to_safetensors({{"0.weight", stored}, {"1", stored}});
  std::pair model(Layer(in, out), Floats<dynamic, dynamic>());
  io::load(bytes, model, {.layout = pytorch, .cast_dtypes = true, .allow_missing = true});
  CHECK(is_identical(model.first.weight, transpose(cast<float>(stored))));
  CHECK(is_identical(model.second, cast<float>(stored)));
}

TEST_CASE("a matrix is converted and transposed, whatever its sizes") {
  const Threads threads(2);
  for (const auto& [in, out] : {std::pair(1, 5), {16, 32}, {33, 17}, {1000, 601}, {70'000, 3}}) {
    check_widened_and_turned<bfloat16>(in, out);
    check_widened_and_turned<float16>(in, out);
    check_widened_and_turned<float>(in, out);
  }
}

TEST_CASE("a large weight that is read has pages of its own, and is written in place") {
  const Layer saved(300, 200);
  auto loaded = io::load_new<Layer>(io::to_safetensors(saved, {.layout = pytorch}), {}, 300, 200);
  CHECK(is_identical(loaded.weight, saved.weight));
  const void* const before = address(loaded.weight);
  loaded.weight.mutate([](auto values) { values.back() = 1; });
  CHECK(address(loaded.weight) == before);
}

/// Its fields are not in the order of the joined tensor.
struct Apart {
  Layer v{4, 2};
  Layer q{4, 4};
  Layer k{4, 1};
  TFDSL_FIELDS(Apart, v, q, k);
};

struct Joined {
  Layer qkv{4, 7};
  TFDSL_FIELDS(Joined, qkv);
};

const std::vector<io::JoinedParts> qkv{{"qkv", {"q", "k", "v"}}};

TEST_CASE("joined weights load from separate ones, and the other way round, in both layouts") {
  Apart apart;
  apart.q.bias = counting<float, Shape<dynamic>>(4);
  apart.k.bias = apart.k.bias + 8;
  apart.v.bias = counting<float, Shape<dynamic>>(2) - 5;
  for (const auto layout : {io::KernelLayout::tensorflow, pytorch}) {
    const File file("");
    io::save(file.path, apart, {.layout = layout});
    const auto joined = io::load_new<Joined>(file.path, {.parts = qkv});
    CHECK(
        is_identical(joined.qkv.weight, concat<1>(apart.q.weight, apart.k.weight, apart.v.weight)));
    CHECK(text(joined.qkv.bias) == "[0, 1, 2, 3, 8, -5, -4]");

    io::save(file.path, joined, {.layout = layout});
    CHECK(io::to_safetensors(io::load_new<Apart>(file.path, {.parts = qkv})) ==
          io::to_safetensors(apart));
    CHECK(is_identical(io::load_new<Apart>(file.path, {.skip = {"q"}, .parts = qkv}).v.weight,
                       apart.v.weight));
  }
}

TEST_CASE("a part that is said to have no bias adds zeros to the joined one") {
  io::NamedTensors tensors = io::load_safetensors(io::to_safetensors(Apart())).tensors;
  tensors.insert_or_assign("q.bias", ones_like(Apart().q.bias));
  tensors.insert_or_assign("v.bias", ones_like(Apart().v.bias));
  tensors.erase("k.bias");
  const auto load = [&](const std::string& unbiased) {
    return io::load_new<Joined>(io::to_safetensors(tensors),
                                {.parts = {{"qkv", {"q", "k", "v"}, {unbiased}}}});
  };
  CHECK(text(load("k").qkv.bias) == "[1, 1, 1, 1, 0, 1, 1]");
  CHECK_FAILS(FormatError, R"("k.bias" is missing)", load("q"));
}

TEST_CASE("ignore passes over the unused tensors of those names, and no others") {
  const Joined saved;
  io::NamedTensors tensors = io::load_safetensors(io::to_safetensors(saved)).tensors;
  tensors.emplace("head.pooler.weight", Floats<2>());
  const auto load = [&](const std::vector<std::string>& names) {
    return io::load_new<Joined>(io::to_safetensors(tensors), {.ignore = names});
  };
  CHECK(is_identical(load({"pooler", "qkv"}).qkv.weight, saved.qkv.weight));
  CHECK_FAILS(FormatError, R"("head.pooler.weight" is in the file, but unused)", load({"pool"}));
}

TEST_CASE("parts that do not fit are named") {
  const auto load = [](const io::NamedTensors& tensors, auto model) {
    io::load(io::to_safetensors(tensors), model, {.allow_missing = true, .parts = qkv});
  };
  const Floats<4, 4> square;
  CHECK_FAILS(FormatError, R"("k.weight" is missing from the file, which has other parts of "qkv)",
              load({{"q.weight", square}, {"v.weight", square}}, Joined()));
  CHECK_FAILS(
      FormatError, "have sizes [4, 4] and [3, 1], which cannot be joined",
      load({{"q.weight", square}, {"k.weight", Floats<3, 1>()}, {"v.weight", square}}, Joined()));
  const io::NamedTensors squares{{"q.weight", square}, {"k.weight", square}, {"v.weight", square}};
  CHECK_FAILS(FormatError, "has sizes [4, 12] in the file, but needs [4, 7]",
              load(squares, Joined()));
  CHECK_FAILS(FormatError, "fits either way round", load(squares, Joined{Layer(4, 12)}));
  CHECK_FAILS(FormatError, "has sizes [4, 4] in the file, but its parts need 7 along the last axis",
              load({{"qkv.weight", square}}, Apart()));

  Apart apart;
  const auto bytes = io::to_safetensors(Joined());
  CHECK_FAILS(FormatError, R"(no field is named "x.weight")",
              io::load(bytes, apart, {.parts = {{"qkv", {"q", "k", "v", "x"}}}}));
  CHECK_FAILS(ValueError, "one name twice",
              io::load(bytes, apart, {.parts = {{"qkv", {"q", "q"}}}}));
}

}  // namespace
}  // namespace loading_new
