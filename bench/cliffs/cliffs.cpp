// Single ops on about 4M floats beside plain loops. Prints a row for each case whose name holds the
// argument, if there is one: the loop's microseconds, and tfdsl's time over that with one thread
// and with all.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "plain_loops.hpp"

using namespace tfdsl;
using plain::Sizes;

namespace {

using Cube = Tensor<float, Shape<dynamic, dynamic, dynamic>>;

/// Long rows, odd sizes, short rows, few rows and small matrices.
constexpr Sizes shapes[] = {{64, 256, 256},  {157, 163, 167}, {1024, 1366, 3},
                            {3, 4, 349'525}, {32'768, 8, 16}, {466'034, 3, 3}};

/// Each call gives other values, out of a store that is drawn once.
Cube draw(const Sizes& n) {
  static const auto store = random_uniform<float, Shape<dynamic>>(5'000'000);
  const Index first = random_integers<Index, Shape<>>(1000).item();
  return reshape<Cube::shape_type>(slice<0>(store, first, n[0] * n[1] * n[2]), n[0], n[1], n[2]);
}

const float* data_of(const Cube& x) { return x.values().data(); }

/// As [before, along, after].
Sizes around(const Sizes& n, int axis) {
  if (axis == 1) return n;
  return axis == 0 ? Sizes{1, n[0], n[1] * n[2]} : Sizes{n[0] * n[1], n[2], 1};
}

class Table {
 public:
  explicit Table(std::string filter) : filter_(std::move(filter)) {}

  /// Times the loop, one thread and all threads in turn, three times more.
  void add(const std::string& name, const std::function<Cube()>& op,
           const std::function<void(float*)>& loop) {
    if (name.find(filter_) == std::string::npos) return;
    Cube expected = zeros_like(op());
    const auto run_loop = [&] { expected.mutate([&](auto values) { loop(values.data()); }); };
    run_loop();
    if (!reduce_all(abs(op() - expected) <= 1e-3F * abs(expected)).item()) {
      throw std::runtime_error(name + ": the results differ");
    }

    auto row = std::ranges::find(rows_, name, &Row::name);
    if (row == rows_.end()) row = rows_.insert(row, {name});
    for (int turn = 0; turn < 3; ++turn) {
      row->loops.push_back(microseconds(run_loop));
      set_thread_count(1);
      row->alone.push_back(microseconds(op) / row->loops.back());
      set_thread_count(threads_);
      row->together.push_back(microseconds(op) / row->loops.back());
    }
  }

  void print_medians() const {
    fmt::print("{:<52}{:>10}{:>10}{:>10}\n", "case", "loop us", "1 thread",
               fmt::format("{} threads", threads_));
    for (const auto& [name, loops, alone, together] : rows_) {
      fmt::print("{:<52}{:>10.0f}{:>10.2f}{:>10.2f}\n", name, median(loops), median(alone),
                 median(together));
    }
  }

 private:
  struct Row {
    std::string name;
    std::vector<double> loops = {};
    std::vector<double> alone = {};
    std::vector<double> together = {};
  };

  /// Of a second run, which finds the caches as the first left them.
  static double microseconds(const auto& f) {
    f();
    const auto start = std::chrono::steady_clock::now();
    f();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  static double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
  }

  std::string filter_;
  std::vector<Row> rows_;
  int threads_ = thread_count();
};

void add_broadcasts(Table& table, const Sizes& n) {
  const auto add = [&](const Sizes& left, const Sizes& right) {
    const Cube a = draw(left);
    const Cube b = draw(right);
    table.add(
        fmt::format("broadcast {} + {}", left, right), [&] { return a + b; },
        [&](float* to) { plain::add(data_of(a), left, data_of(b), right, n, to); });
  };
  for (unsigned kept = 0; kept < 8; ++kept) {
    add(n, {(kept & 4U) != 0 ? n[0] : 1, (kept & 2U) != 0 ? n[1] : 1, (kept & 1U) != 0 ? n[2] : 1});
  }
  add({n[0], n[1], 1}, {1, 1, n[2]});
  add({n[0], 1, n[2]}, {1, n[1], 1});
}

template <int Axis>
void add_along(Table& table, const Sizes& n) {
  const Cube x = draw(n);
  const Sizes lines = around(n, Axis);
  const auto name = [&](const char* op) { return fmt::format("{}<{}> {}", op, Axis, n); };
  const auto any = [](const auto& y) { return with_shape<Cube::shape_type>(y); };
  table.add(
      name("sum"), [&] { return any(sum<Axis>(x, keep_dims)); },
      [&](float* to) { plain::sum(data_of(x), lines, to); });
  table.add(
      name("reduce_max"), [&] { return any(reduce_max<Axis>(x, keep_dims)); },
      [&](float* to) { plain::maximum(data_of(x), lines, to); });

  const Cube a = slice<Axis>(x, 0, (n[Axis] + 1) / 2);
  const Cube b = a + 1;
  table.add(
      name("concat"), [&] { return concat<Axis>(a, b); },
      [&](float* to) { plain::concat(data_of(a), data_of(b), around(a.dims(), Axis), to); });

  const auto indices = random_permutation(n[Axis]);
  table.add(
      name("gather"), [&] { return gather<Axis>(x, indices); },
      [&](float* to) { plain::gather(data_of(x), lines, indices.values().data(), to); });
}

template <int... Axis>
void add_transpose(Table& table, const Sizes& n) {
  const Cube x = draw(n);
  table.add(
      fmt::format("transpose<{}> {}", fmt::join({Axis...}, ", "), n),
      [&] { return transpose<Axis...>(x); },
      [&](float* to) { plain::transpose(data_of(x), n, {Axis...}, to); });
}

void add_all(Table& table) {
  for (const Sizes& n : shapes) {
    add_broadcasts(table, n);
    add_along<0>(table, n);
    add_along<1>(table, n);
    add_along<2>(table, n);
    add_transpose<0, 2, 1>(table, n);
    add_transpose<1, 0, 2>(table, n);
    add_transpose<1, 2, 0>(table, n);
    add_transpose<2, 0, 1>(table, n);
    add_transpose<2, 1, 0>(table, n);
  }
  add_transpose<0, 2, 1>(table, {1, 2048, 2048});
  add_along<2>(table, {1, 1, Index{1} << 22});
}

}  // namespace

int main(int argc, char** argv) try {
  Table table(argc > 1 ? argv[1] : "");
  // Rounds over the whole table, so that a busy moment of the machine spoils no case.
  for (int round = 1; round <= 5; ++round) {
    fmt::print(stderr, "round {} of 5\n", round);
    add_all(table);
  }
  table.print_medians();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
