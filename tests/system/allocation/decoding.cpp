#include <tfdsl/layers.hpp>

#include "hooks.hpp"
#include "support/test.hpp"

namespace {

struct Decoding {
  nn::GroupedQueryAttention<float, 32, 8, 2, 32, nn::Causal> attention;
  nn::GatedFeedForward<float, 32, 48> mlp;
  nn::KeyValueCache<float> cache;

  explicit Decoding(Index room) {
    attention.rotary.emplace();
    cache.reserve(room);
    attention(random_normal<float, Shape<2, 3, 32>>(), cache);
    cache.trim(std::vector<Index>{3, 1});
  }

  void step() {
    const auto logits = mlp(attention(ones<float, Shape<2, 1, 32>>(), cache));
    sample_tokens(logits, {.top_k = 5, .top_p = 0.9});
  }

  /// After one step, which fills the pool.
  long allocations_in(int count) {
    step();
    const long before = hooks::allocations;
    for (int i = 0; i < count; ++i) step();
    return hooks::allocations - before;
  }
};

}  // namespace

TEST_CASE("decoding allocates nothing once the cache is reserved") {
  // So that the helpers have started, which a long context would do.
  sum(ones<float, Shape<1 << 20>>());
  release_cached_memory();
  CHECK(Decoding(0).allocations_in(300) > 0);
  release_cached_memory();
  CHECK(Decoding(1204).allocations_in(1200) == 0);
}
