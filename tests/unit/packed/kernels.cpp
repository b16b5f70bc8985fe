// Each kernel beside sums in double: those that this processor gets, and the stand-ins.

#include <tfdsl/packed.hpp>

#include "stand_ins/stand_ins.hpp"
#include "support/test.hpp"

namespace kernels {
namespace {

using detail::PackedFormat;
using detail::PackedMatrix;
using detail::PackedProduct;

const std::vector<KernelSet>& all_sets() {
  static const std::vector<KernelSet> all = [] {
    constexpr detail::On<Cpu> on;
    KernelSet own{
        "this processor",
        {},
        detail::mixed_product(on),
        [](const detail::Product<bfloat16>& job) { detail::gemm_halves(detail::On<Cpu>{}, job); },
        [](const detail::cpu::ByteProduct& job) { detail::gemm_bytes(detail::On<Cpu>{}, job); }};
    for (int i = 1; i < std::ssize(detail::format_facts); ++i)
      own.packed.emplace_back(PackedFormat(i), detail::kernel_for<AsStored>(PackedFormat(i)));
    std::vector<KernelSet> sets = stand_ins();
    sets.push_back(own);
    return sets;
  }();
  return all;
}

void for_each_kernel(const std::function<void(PackedFormat, PackedProduct)>& check) {
  for (const KernelSet& set : all_sets()) {
    for (const auto& [format, kernel] : set.packed) {
      INFO(set.name << ", " << detail::facts_of(format).name);
      check(format, kernel);
    }
  }
}

int draw(int least, int most) {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return least + static_cast<int>(state >> 33U) % (most - least + 1);
}

struct Matrix {
  Index rows, columns;
  std::vector<float> all = std::vector<float>(static_cast<std::size_t>(rows * columns));

  float& at(Index row, Index column) { return *(all.data() + row * columns + column); }
};

Matrix filled(Index rows, Index columns, const std::function<float(Index, Index)>& value) {
  Matrix matrix{rows, columns};
  for (Index i = 0; i < rows * columns; ++i) matrix.at(0, i) = value(i / columns, i % columns);
  return matrix;
}

Matrix uniform(Index rows, Index columns) {
  return filled(rows, columns,
                [](Index, Index) { return static_cast<float>(draw(-9999, 9999)) / 9999; });
}

Index span_of(PackedFormat format) { return format == PackedFormat::int8 ? 256 : 32; }

/// No kernel has to round these: a block is whole numbers up to 127, times its own power of two.
Matrix exact_activations(PackedFormat format, Index rows, Index depth) {
  return filled(rows, depth, [span = span_of(format)](Index row, Index k) {
    return std::ldexp(static_cast<float>(k % span == 0 ? -127 : draw(-127, 127)),
                      static_cast<int>((row + k / span) % 3) - 8);
  });
}

struct Weight {
  /// `values` has a row for each channel.
  Weight(PackedFormat format, PackedProduct kernel, Matrix given)
      : values(std::move(given)),
        array(detail::make_packed(format, kernel, detail::extents_of(values.rows, values.columns),
                                  true)),
        matrix(detail::packed_weight(array)->matrix) {
    REQUIRE(!detail::pack_channels(matrix, 0, values.rows, values.all.data(), values.columns, 1));
    update();
  }

  void update() {
    detail::widen_channels(matrix, {nullptr, values.rows, values.all.data(), values.columns, 1});
  }

  Matrix times(const Matrix& x, const float* bias = nullptr) const {
    Matrix result = filled(x.rows, values.rows, [](Index, Index) { return not_a_number; });
    matrix.multiply(matrix, {{x.all.data(), x.columns},
                             {x.columns, 1},
                             {},
                             {result.all.data(), result.columns},
                             x.rows,
                             result.columns,
                             bias});
    return result;
  }

  Matrix values;
  detail::Array array;
  PackedMatrix matrix;
};

/// `b` has a row for each column of the result. Each activation may be off by its `slack`.
void check_product(Matrix found, Matrix a, Matrix b, const float* bias = nullptr,
                   const std::function<double(Index, Index)>& slack = {}) {
  Index wrong = 0;
  for (Index row = 0; row < a.rows; ++row) {
    for (Index column = 0; column < b.rows; ++column) {
      double sum = bias != nullptr ? bias[column] : 0;
      double bound = 1e-6 * std::abs(sum);
      for (Index k = 0; k < a.columns; ++k) {
        const double term = static_cast<double>(a.at(row, k)) * b.at(column, k);
        sum += term;
        bound += 1e-6 * std::abs(term) + (slack ? slack(row, k) * std::abs(b.at(column, k)) : 0);
      }
      wrong += std::abs(found.at(row, column) - sum) <= bound ? 0 : 1;
    }
  }
  INFO(a.rows << " x " << a.columns << " x " << b.rows);
  CHECK(wrong == 0);
}

TEST_CASE("packed products are right at odd sizes") {
  for_each_kernel([](PackedFormat format, PackedProduct kernel) {
    for (const auto& [rows, depth, columns] : {std::array<Index, 3>{1, 1, 1},
                                               {1, 300, 81},
                                               {2, 33, 16},
                                               {3, 64, 33},
                                               {5, 31, 49},
                                               {7, 257, 15},
                                               {17, 70, 64},
                                               {37, 35, 70}}) {
      const Index own_depth = detail::round_up(depth, detail::facts_of(format).block);
      const Weight weight(format, kernel, uniform(columns, own_depth));
      const Matrix x = exact_activations(format, rows, own_depth);
      const Matrix bias = uniform(1, columns);
      const float* const added = rows % 3 == 1 ? bias.all.data() : nullptr;
      check_product(weight.times(x, added), x, weight.values, added);
    }
  });
}

TEST_CASE("an activation is rounded by no more than half a step of its block") {
  for_each_kernel([](PackedFormat format, PackedProduct kernel) {
    const Weight weight(format, kernel,
                        filled(320, 320, [](Index a, Index b) { return a == b ? 1.0F : 0.0F; }));
    const Index span = span_of(format);
    const auto largest = [span](Index k) {
      return std::ldexp(1.0F, -4 * static_cast<int>(k / span));
    };
    Matrix x = uniform(2, 320);
    for (Index i = 0; i < 640; ++i) x.at(0, i) *= largest(i % 320);
    check_product(weight.times(x), x, weight.values, nullptr, [&](Index row, Index k) -> double {
      if (format >= PackedFormat::q8_0) return largest(k) / 253.9;
      return format == PackedFormat::bfloat16 ? std::abs(x.at(row, k)) / 256 : 0;
    });
  });
}

TEST_CASE("extreme blocks do not saturate") {
  for_each_kernel([](PackedFormat format, PackedProduct kernel) {
    if (format < PackedFormat::q8_0) return;
    // Another program may write -128, which tfdsl does not.
    constexpr std::uint8_t patterns[] = {0x80, 0x7F, 0xFF, 0x00, 0x0F, 0xF0};
    Weight weight(format, kernel, filled(6, 512, [](Index, Index) { return 1.0F; }));
    auto row = detail::room_for_row(weight.matrix);
    const std::size_t scale_bytes = format == PackedFormat::int8 ? 4 : 2;
    const auto block =
        static_cast<std::size_t>(detail::row_bytes(format, scale_bytes == 4 ? 512 : 32));
    for (Index channel = 0; channel < 6; ++channel) {
      detail::take_row(weight.matrix, channel, row.data());
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i] = i % block < scale_bytes ? row[i] : std::byte{patterns[channel]};
      detail::put_row(weight.matrix, channel, row.data());
    }
    weight.update();
    const Matrix x = filled(3, 512, [](Index i, Index k) {
      return i == 0 || (i == 2 && k % 2 == 0) ? 127.0F : -127.0F;
    });
    check_product(weight.times(x), x, weight.values);
  });
}

TEST_CASE("zeros give zeros, and a NaN or an infinity reaches all of its row and no other") {
  for_each_kernel([](PackedFormat format, PackedProduct kernel) {
    const Weight weight(format, kernel, filled(20, 288, [](Index channel, Index k) {
                          return channel == 3 ? 0.0F : static_cast<float>(k % 5 + 1);
                        }));
    Matrix x{5, 288};
    x.at(1, 40) = not_a_number;
    x.at(2, 287) = -inf;
    x.at(3, 0) = 1e-42F;
    x.at(4, 7) = 127;
    Matrix y = weight.times(x);
    for (Index column = 0; column < 20; ++column) {
      CHECK((y.at(0, column) == 0 && std::isnan(y.at(1, column)) &&
             !std::isfinite(y.at(2, column)) && std::abs(y.at(3, column)) < 1e-38 &&
             (y.at(4, column) == 0) == (column == 3)));
    }
  });
}

std::vector<float> on_threads(int count, const std::function<Matrix()>& compute) {
  const int before = thread_count();
  set_thread_count(count);
  const Matrix result = compute();
  set_thread_count(before);
  return result.all;
}

TEST_CASE("a packed product has the same bits on any count of threads") {
  for_each_kernel([](PackedFormat format, PackedProduct kernel) {
    for (const auto& [rows, depth, columns] :
         {std::array<Index, 3>{1, 256, 400}, {40, 128, 200}, {230, 64, 50}}) {
      const Weight weight(format, kernel, uniform(columns, depth));
      const Matrix x = uniform(rows, depth);
      const auto product = [&] { return weight.times(x); };
      CHECK((on_threads(1, product) == on_threads(3, product)));
    }
  });
}

Matrix rounded(Matrix x) {
  for (float& value : x.all) value = bfloat16(value);
  return x;
}

Matrix transposed(Matrix x) {
  return filled(x.columns, x.rows, [&](Index i, Index j) { return x.at(j, i); });
}

TEST_CASE("mixed precision rounds both factors however they lie, and sums in float") {
  for (const KernelSet& set : all_sets()) {
    for (int turn = 0; turn < 4 && set.rounded != nullptr; ++turn) {
      INFO(set.name << ", transpositions " << turn);
      const bool is_deep = turn % 3 == 0;
      const Index rows = is_deep ? 33 : 101;
      const Index depth = is_deep ? 545 : 67;
      const Index columns = is_deep ? 70 : 33;
      const Matrix a = uniform(rows, depth);
      const Matrix b = uniform(depth, columns);
      const Matrix bias = uniform(1, columns);
      const Matrix left = turn % 2 == 1 ? transposed(a) : a;
      const Matrix right = turn / 2 == 1 ? transposed(b) : b;
      const auto product = [&] {
        Matrix y{rows, columns};
        CHECK(set.rounded(detail::cpu::of_product<float>(
            {left.all.data(), right.all.data(), bias.all.data(), y.all.data(), 1, rows, columns,
             depth, turn % 2 == 1, turn / 2 == 1},
            0)));
        return y;
      };
      check_product(product(), rounded(a), rounded(transposed(b)), bias.all.data());
      CHECK((on_threads(1, product) == on_threads(3, product)));
    }
  }
}

TEST_CASE("products of bfloat16 are rounded once") {
  for (const KernelSet& set : all_sets()) {
    for (int turn = 0; turn < 4 && set.halves != nullptr; ++turn) {
      INFO(set.name << ", transpositions " << turn);
      const auto [rows, depth, columns] = std::array<std::array<Index, 3>, 4>{
          {{1, 3, 2},
           {35, 600, 17},
           {100, 33, 70},
           {17, 64, 32}}}.at(static_cast<std::size_t>(turn));
      // Their sums are exact in float.
      const auto whole = [](Index, Index) { return static_cast<float>(draw(-99, 99)); };
      Matrix a = filled(rows, depth, whole);
      Matrix b = filled(depth, columns, whole);
      const auto halves = [](const Matrix& x) {
        return std::vector<bfloat16>(x.all.begin(), x.all.end());
      };
      const auto left = halves(turn % 2 == 1 ? transposed(a) : a);
      const auto right = halves(turn / 2 == 1 ? transposed(b) : b);
      auto result = halves({rows, columns});
      set.halves({left.data(), right.data(), nullptr, result.data(), 1, rows, columns, depth,
                  turn % 2 == 1, turn / 2 == 1});
      const Matrix wanted = filled(rows, columns, [&](Index i, Index j) {
        float sum = 0;
        for (Index k = 0; k < a.columns; ++k) sum += a.at(i, k) * b.at(k, j);
        return sum;
      });
      CHECK((std::vector<float>(result.begin(), result.end()) == rounded(wanted).all));
    }
  }
}

TEST_CASE("products of bytes are exact, also of -128") {
  for (const KernelSet& set : all_sets()) {
    for (const auto& [rows, depth, columns] :
         {std::array<Index, 3>{1, 1, 1}, {7, 301, 35}, {34, 66, 17}, {2, 2000, 3}}) {
      if (set.bytes == nullptr) continue;
      INFO(set.name << ", depth " << depth);
      const auto bytes = [is_extreme = depth == 2000](Index count) {
        std::vector<std::int8_t> all(static_cast<std::size_t>(count));
        for (auto& each : all) each = static_cast<std::int8_t>(is_extreme ? -128 : draw(-128, 127));
        return all;
      };
      const auto a = bytes(rows * depth);
      const auto b = bytes(depth * columns);
      std::vector<std::int32_t> found(static_cast<std::size_t>(rows * columns), 1);
      set.bytes({a.data(), b.data(), found.data(), rows, columns, depth});
      std::vector<std::int32_t> wanted;
      for (Index i = 0; i < rows * columns; ++i) {
        int& sum = wanted.emplace_back();
        for (Index k = 0; k < depth; ++k)
          sum += *(a.data() + i / columns * depth + k) * *(b.data() + k * columns + i % columns);
      }
      CHECK((found == wanted));
    }
  }
}

TEST_CASE("convolutions and attention in mixed precision stay near float, in both passes") {
  const auto x = random_normal<float, Shape<3, 9, 7, 33>>();
  const auto filter = random_normal<float, Shape<3, 3, 33, 40>>() / 17;
  const auto heads = random_normal<float, Shape<1, 70, 2, 32>>();
  const auto results = [&] {
    const auto convolved = [](const auto& both) {
      return conv<Window{.padding = 1}>(std::get<0>(both), std::get<1>(both));
    };
    const auto attended = [](const auto& all) {
      return attention(all, all / 2, all, {.causal = true});
    };
    const auto [y, slopes] =
        vjp(convolved, std::tuple(x, filter), sin(counting<float, Shape<3, 9, 7, 40>>()));
    const auto [z, slope] = vjp(attended, heads, heads);
    return std::vector{doubles(y), doubles(std::get<0>(slopes)), doubles(std::get<1>(slopes) / 10),
                       doubles(z), doubles(slope)};
  };
  const auto exact = results();
  for (const KernelSet& set : all_sets()) {
    if (set.rounded == nullptr) continue;
    INFO(set.name);
    detail::cpu::rounded_product = set.rounded;
    const auto mixed = results();
    detail::cpu::rounded_product = nullptr;
    for (std::size_t i = 0; i < exact.size(); ++i) {
      CHECK((mixed[i] != exact[i]));
      check_close(mixed[i], exact[i], 0.03);
    }
  }
}

}  // namespace
}  // namespace kernels
