// Two shared libraries take turns at training one static model, on one tape and in one arena.

#include <cstddef>
#include <vector>

#include "trainer.hpp"

using namespace tfdsl;

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization)
std::vector<std::byte> memory(1 << 22);
Arena arena(memory);
Network model;
optim::Adam<float> adam{{.learning_rate = 0.02F}};
// NOLINTEND(bugprone-throwing-static-initialization)

bool expect(bool holds, const char* what) {
  if (!holds) fmt::print(stderr, "not so: {}\n", what);
  return holds;
}

bool catches_its_error(const Trainer& trainer, const Rows& x) {
  try {
    trainer.step(adam, model, x, zeros<float, Rows::shape_type>(3), trainer);
  } catch (const ShapeError&) {
    return true;
  }
  return false;
}

}  // namespace

int main() {
  const Trainer& plain = plain_trainer();
  const Trainer& native = native_trainer();
  set_thread_count(3);
  fmt::print("{}\n{}\n", plain.info(), native.info());

  const Rows x = random_normal<float, Rows::shape_type>(500);
  const Rows y = plain.forward({}, x);
  float loss = 0;
  for (int round = 0; round < 200; ++round) {
    plain.step(adam, model, x, y, native);
    loss = arena.run([&] { return native.step(adam, model, x, y, plain); });
  }
  fmt::print("loss: {}\n", loss);

#if defined(__x86_64__) && !defined(TFDSL_PRECOMPILED_KERNELS)
  const bool differ = !__builtin_cpu_supports("avx") || plain.info().simd != native.info().simd;
#else
  const bool differ = true;
#endif
  return expect(loss < 1e-3F, "the model has learnt") &&
                 expect(differ, "each library has its own kernels") &&
                 expect(native.info().threads == 3, "they share their threads") &&
                 expect(arena.peak_size() > 80'000, "they use the program's arena") &&
                 expect(catches_its_error(native, x), "the program catches their errors")
             ? 0
             : 1;
}
