#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/packed.hpp>

#include "beside.hpp"

namespace {

template <class Device = Cpu>
struct Tied {
  nn::Embedding<float, 21, 64, Device> words;
  nn::Dense<float, 64, 64, Device> layer;
  TFDSL_FIELDS(Tied, words, layer);

  auto operator()(const auto& ids) const { return words.logits(layer(words(ids))) / 64; }
};

}  // namespace

TEMPLATE_TEST_CASE("packed weights stay packed on the GPU, and are widened for each product", "",
                   float, bfloat16, float16, Q8_0, Q4_0, Int8) {
  const Packed<TestType, Tied<>> packed;
  const auto saved = io::to_safetensors(packed);
  const auto ids = vector_of({20, 0, 17});
  const auto wanted = numbers(io::load_new<Tied<>>(saved, {.cast_dtypes = true})(ids));
  for (const auto& moved : {to<Cuda>(packed), io::load_new<Packed<TestType, Tied<Cuda>>>(saved)}) {
    check_close(numbers(moved(to<Cuda>(ids))), wanted, 1e-5);
    CHECK((io::to_safetensors(moved) == saved));
  }
}

TEST_CASE("products of bytes on the GPU are summed in 32 bits") {
  check_same(
      0, [](auto a, auto b) { return matmul_int32(a, b); }, drawn_below<std::int8_t>(127, 3, 40),
      drawn_below<std::int8_t>(127, 40, 2));
}
