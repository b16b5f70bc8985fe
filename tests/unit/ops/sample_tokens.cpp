#include <tfdsl/layers.hpp>

#include "support/test.hpp"

namespace {

/// How often each token comes among many draws.
Doubles<dynamic> shares(const Floats<dynamic>& chances, const SamplingOptions& options,
                        Index draws = 20'000) {
  Generator generator(1);
  const auto logits = broadcast_to<Shape<dynamic, dynamic>>(log(chances), draws, chances.size());
  auto counts = zeros_like(cast<double>(chances));
  const auto tokens = sample_tokens(generator, logits, options);
  counts.mutate([&](auto each) {
    for (const Index token : tokens.values()) ++each[static_cast<std::size_t>(token)];
  });
  return counts / draws;
}

}  // namespace

TEST_CASE("tokens are drawn by temperature, then the top k, then the top p") {
  const auto chances = constant<float, Shape<dynamic>>({0.1F, 0.4F, 0, 0.3F, 0.2F});
  const auto check = [&](const SamplingOptions& options, const std::vector<double>& expected) {
    const auto found = shares(chances, options);
    check_close(found, expected, 0.012);
    for (Index i = 0; const double share : expected) CHECK((found.at(i++) == 0) == (share == 0));
  };
  check({}, {0.1, 0.4, 0, 0.3, 0.2});
  check({.temperature = 0}, {0, 1, 0, 0, 0});
  check({.temperature = 1e-310}, {0, 1, 0, 0, 0});
  check({.temperature = 0.5}, {1 / 30.0, 16 / 30.0, 0, 9 / 30.0, 4 / 30.0});
  check({.top_k = 2}, {0, 4 / 7.0, 0, 3 / 7.0, 0});
  check({.top_k = 9, .top_p = 0.75}, {0, 4 / 9.0, 0, 3 / 9.0, 2 / 9.0});
  // Among the top 3, the first two hold 7/9.
  check({.top_k = 3, .top_p = 0.75}, {0, 4 / 7.0, 0, 3 / 7.0, 0});
}

TEST_CASE("a wide nucleus is found whole") {
  const auto found = shares(ones<float, Shape<dynamic>>(600), {.top_p = 0.2495}, 4000);
  CHECK(reduce_min(slice<0>(found, 0, 150)).item() > 0);
  CHECK(reduce_max(slice<0>(found, 150, 450)).item() == 0);
}

TEST_CASE("sampling names a bad setting or row") {
  const auto logits = vector_of({0.0F, 1.0F});
  CHECK(sample_tokens(logits, {.temperature = 0}).item() == 1);
  CHECK_FAILS(ValueError, "must be 0 or more, not -1", sample_tokens(logits, {.temperature = -1}));
  CHECK_FAILS(ValueError, "top_p must be in (0, 1], not 0", sample_tokens(logits, {.top_p = 0}));
  CHECK_FAILS(ValueError, "top_k is -2", sample_tokens(logits, {.top_k = -2}));
  CHECK_FAILS(ValueError, "row 0 of [1, 2] is nan",
              sample_tokens(logits * not_a_number, {.temperature = 0}));
}
