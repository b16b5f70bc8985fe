#include <tfdsl/io/peft.hpp>
#include <tfdsl/layers.hpp>

#include "files.hpp"
#include "support/test.hpp"

namespace {

struct Joined {
  nn::Dense<float, 4, 6, nn::NoBias> qkv;
  nn::Dense<float, 6, 2, nn::NoBias> head;
  TFDSL_FIELDS(Joined, qkv, head);
};

struct Apart {
  nn::Dense<float, 4, 2, nn::NoBias> q, k, v;
  nn::Dense<float, 6, 2, nn::NoBias> head;
  TFDSL_FIELDS(Apart, q, k, v, head);

  [[nodiscard]] Joined joined() const {
    Joined model{.qkv = {}, .head = head};
    model.qkv.weight = concat<1>(q.weight, k.weight, v.weight);
    return model;
  }
};

template <class M>
nn::Lora<M> trained(const M& model, const std::vector<std::string>& targets) {
  nn::Lora lora(model, {.targets = targets, .rank = 2, .alpha = 3});
  for (auto& adapter : lora.adapters)
    adapter.up = random_normal<float, Shape<dynamic, dynamic>>(2, adapter.up.dim(1));
  return lora;
}

void check_same_weights(const Joined& actual, const Joined& expected) {
  check_close(ravel(actual), doubles(ravel(expected)), 1e-5);
}

io::PeftOptions in_three() { return {.parts = {{"qkv", {"q", "k", "v"}}}}; }

}  // namespace

TEST_CASE("a joined layer's adapter is saved as one for each part, and comes back at its rank") {
  const Scratch scratch;
  const Apart base;
  const auto lora = trained(base.joined(), {});
  io::save_peft(scratch.path, lora, in_three());
  check_same_weights(io::load_peft(scratch.path, base).merged().joined(), lora.merged());
  const auto again = io::load_peft(scratch.path, base.joined(), in_three());
  CHECK(again.rank() == 2);
  check_same_weights(again.merged(), lora.merged());
  CHECK_FAILS(ShapeError, "the 6 outputs of \"qkv\" are not 4 equal parts",
              io::save_peft(scratch.path, lora, {.parts = {{"qkv", {"a", "b", "c", "d"}}}}));
}

TEST_CASE("the adapters of some parts load into a joined layer, at the sum of their ranks") {
  const Scratch scratch;
  const Apart base;
  const auto lora = trained(base, {"q", "v", "head"});
  io::save_peft(scratch.path, lora);
  const auto joined = io::load_peft(scratch.path, base.joined(), in_three());
  CHECK(joined.rank() == 4);
  check_same_weights(joined.merged(), lora.merged().joined());
}
