// Random programs of square matrices, through each transform and beside the plain call.

#include <tfdsl/graph.hpp>
#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>

#include "draw.hpp"

namespace {

using Square = Doubles<dynamic, dynamic>;
using Squares = Doubles<dynamic, dynamic, dynamic>;
using Move = Square (*)(const Square& a, const Square& b);

auto as_image(const Square& a) { return expand_dims<0>(expand_dims<2>(a)); }
Square from_image(const auto& image) { return squeeze<0, 3>(image); }
Square definite(const Square& a) {
  return matmul(a, transpose(a)) + 2.0 * eye<double, dynamic>(a.dim(0));
}

struct Tripled {
  static constexpr auto name = "tripled";
  static Square forward(const Square& x) { return 3 * x; }
  static Square backward(const Square& gradient, const Square& /*y*/, const Square& /*x*/) {
    return 3 * gradient;
  }
};

/// Between them, they run each family of kernels and of gradient rules. Random ops are left out,
/// since `vmap` draws other numbers.
// clang-format off
constexpr Move moves[] = {
    [](const Square& a, const Square& b) -> Square { return a + b; },
    [](const Square& a, const Square& b) -> Square { return a * b - 0.5 * a; },
    [](const Square& a, const Square& b) -> Square { return a / (2 + square(b)); },
    [](const Square& a, const Square& b) -> Square { return tanh(a) + sin(b); },
    [](const Square& a, const Square& b) -> Square { return gelu(a) * sigmoid(b); },
    [](const Square& a, const Square& b) -> Square { return where(a < b, a, exp(-abs(b))); },
    [](const Square& a, const Square& b) -> Square { return maximum(a, 0.3 * b) + stop_gradient(b); },
    [](const Square& a, const Square& b) -> Square { return a * b[0] + a[-1][0]; },
    [](const Square& a, const Square& b) -> Square {
      const auto [u, v] = fuse([](auto x, auto y) { return outputs(x * y, x - y); }, a, b);
      return u + cos(v);
    },
    [](const Square& a, const Square& b) -> Square { return matmul(a, b); },
    [](const Square& a, const Square& b) -> Square { return relu(matmul(a, b) + b[0]) + a; },
    [](const Square& a, const Square& b) -> Square { return a + matmul(a, b[0]) + matmul(a[0], b); },
    [](const Square& a, const Square& b) -> Square { return matmul(stack(a, b), stack(b, a))[1]; },
    [](const Square& a, const Square& b) -> Square { return transpose(a) - reverse<1>(b); },
    [](const Square& a, const Square& b) -> Square { return a - mean<1>(b, keep_dims) + sum<0>(b); },
    [](const Square& a, const Square& b) -> Square { return a * reduce_max<0>(b) + prod<1>(tanh(a)); },
    [](const Square& a, const Square& b) -> Square { return where(reduce_any<0>(b > 0), a, b); },
    [](const Square& a, const Square& b) -> Square { return cumsum<0>(a) + cumprod<1>(tanh(b)); },
    [](const Square& a, const Square& b) -> Square { return slice<0>(concat<0>(a, b), 1, a.dim(0)); },
    [](const Square& a, const Square& b) -> Square { return a + diagonal(b) + tril(b); },
    [](const Square& a, const Square& b) -> Square { return gather(a, argmax<1>(b)); },
    [](const Square& a, const Square& b) -> Square { return take_along_axis<1>(a, argsort<1>(b)); },
    [](const Square& a, const Square& b) -> Square { return unsorted_segment_sum(a, argmin<0>(b), a.dim(0)); },
    [](const Square& a, const Square& b) -> Square {
      Square own = a + 1;
      assign_slice(own, 0, slice<0>(b, 0, 1));
      append(own, slice<0>(a, 0, 1));
      return slice<0>(own, 1, a.dim(0)) + own[0];
    },
    [](const Square& a, const Square& b) -> Square { return softmax(a) + log_softmax(b); },
    [](const Square& a, const Square& b) -> Square { return a * sparse_softmax_cross_entropy(b, argmax<1>(a)); },
    [](const Square& a, const Square& b) -> Square { return layer_norm(a, b[0], b[-1], 0.1); },
    [](const Square& a, const Square& b) -> Square {
      return from_image(group_norm(as_image(a), 1, slice<0>(b[0], 0, 1), slice<0>(b[-1], 0, 1), 0.1));
    },
    [](const Square& a, const Square& b) -> Square {
      const auto heads = [](const Square& x) { return expand_dims<0>(expand_dims<1>(x)); };
      return squeeze<0, 2>(attention(heads(a), heads(b), heads(a - b), {.causal = true}));
    },
    [](const Square& a, const Square& b) -> Square {
      const auto taps = reshape<Shape<2, 1, 1, 1>>(stack(b[0][0], b[-1][-1]));
      return from_image(conv<Window{.padding = Padding::same}>(as_image(a), taps));
    },
    [](const Square& a, const Square& b) -> Square {
      return b + from_image(max_pool<2, Window{.stride = 1, .padding = Padding::same}>(as_image(a)));
    },
    [](const Square& a, const Square& b) -> Square {
      using detail::Access;
      const auto weight = concat<1>(b, a, b) / 3;
      const auto x = expand_dims<0>(a);
      const auto bias = weight[0];
      const auto start = slice<1>(x, 0, 1);
      const auto states = detail::recurred("gru", detail::RecurrentCell::gru, Access::value(x), Access::value(weight),
                                           Access::value(bias), Access::value(weight), Access::value(bias), Access::value(start));
      return slice<0>(Access::tensor<Shape<dynamic, dynamic, dynamic>>(states)[0], 0, a.dim(0));
    },
    [](const Square& a, const Square& b) -> Square { return custom_op(Tripled{}, a) - b; },
    [](const Square& a, const Square& b) -> Square { return cast<double>(cast<int>(3 * a)) + b; },
    [](const Square& a, const Square& b) -> Square { return real(fft(complex(a, b))); },
    [](const Square& a, const Square& b) -> Square { return solve(definite(a), b) + cholesky(definite(b)); },
    [](const Square& a, const Square& b) -> Square { return inverse(definite(a)) * logdet(definite(b)); },
    [](const Square& a, const Square& b) -> Square { return a + eigh(definite(b)).values; },
};
// clang-format on

struct Line {
  std::size_t move, first, second;
};

/// Each line adds a value, which is kept small. The last is the result, so some are dead.
Square interpret(const std::vector<Line>& program, const Square& x, const Square& w) {
  std::vector<Square> values{x, w};
  for (const auto& [move, first, second] : program) {
    const Square next = moves[move](values[first], values[second]);
    values.push_back(values.size() % 2 == 0 ? next / sqrt(1 + mean(square(next))) : atan(next));
  }
  return values.back() * values[values.size() - 2];
}

std::vector<Line> draw_program(Draws& draws) {
  std::vector<Line> program;
  const auto below = [&](std::size_t bound) {
    return static_cast<std::size_t>(draws.below(static_cast<Index>(bound)));
  };
  for (std::size_t known = 2, count = 4 + below(7); known < count; ++known)
    program.push_back({below(std::size(moves)), known - 1 - below(2), below(known)});
  return program;
}

auto value_and_slopes(const std::vector<Line>& program, const Square& x, const Square& w) {
  const auto loss = [&](const auto& at) { return sum(interpret(program, at.first, at.second)); };
  const auto [value, slopes] = value_and_grad(loss, std::pair(x, w));
  return stack(slopes.first + value, slopes.second);
}

}  // namespace

TEST_CASE("random programs give under compile, vmap, jvp and recompute what they give plainly") {
  constexpr int program_count = 300;
  Index replays = 0;
  for (int seed = 0; seed < program_count; ++seed) {
    INFO("seed " << seed);
    Draws draws(static_cast<std::uint64_t>(seed));
    const auto program = draw_program(draws);
    // Unrolled, under a packet, with a tail, and large enough for an epilogue.
    const Index side =
        seed % 30 == 0 ? 93
                       : std::array<Index, 5>{1, 2, 3, 4, 9}.at(static_cast<std::size_t>(seed % 5));
    const auto draw = [&]() -> Square {
      return random_normal<double, Shape<dynamic, dynamic>>(draws.generator, side, side);
    };
    const Square w = draw();
    const Squares xs = stack(std::vector{draw(), draw(), draw()});
    const auto plain = [&](const Square& x) { return value_and_slopes(program, x, w); };
    const auto expected = stack(plain(xs[0]), plain(xs[1]), plain(xs[2]));
    constexpr double rounding = 1e-8;

    const auto compiled = compile(value_and_slopes);
    compiled(program, draw(), draw());
    check_close(compiled(program, xs[1], w), doubles(expected[1]), 1e-11);
    replays += compiled.replay_count();

    const auto batched =
        compile([](const std::vector<Line>& lines, const Squares& all, const Square& own) {
          return vmap([&](const Square& x) { return value_and_slopes(lines, x, own); })(all);
        });
    check_close(batched(program, reverse<0>(xs), w), doubles(reverse<0>(expected)), rounding);
    check_close(batched(program, xs, w), doubles(expected), rounding);

    const auto total = [&](const Square& own) {
      return sum(vmap([&](const Square& x) { return interpret(program, x, own); })(xs));
    };
    check_close(grad(total, w), doubles(sum<0>(expected)[1]), rounding);

    const auto of_weights = [&](const Square& own) { return interpret(program, xs[0], own); };
    const Square direction = draw();
    check_close(sum(jvp(of_weights, w, direction).tangent),
                doubles(sum(expected[0][1] * direction)), rounding);

    const auto loss = [&](const Square& own) { return sum(of_weights(own)); };
    const auto slope = [&](const Square& own) { return grad(loss, own); };
    check_close(hvp(loss, w, direction), doubles(vjp(slope, w, direction).gradient),
                100 * rounding);

    const auto sparing = [&](const Square& own) { return sum(recompute(of_weights, own)); };
    check_close(grad(sparing, w), doubles(slope(w)), 0);
  }
  CHECK(replays == program_count);
}
