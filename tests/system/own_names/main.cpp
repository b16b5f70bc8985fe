// A program for the first release, with its own functions of the names that came later.

#include <algorithm>
#include <complex>
#include <tfdsl/tfdsl.hpp>
#include <vector>

using namespace std;
using namespace tfdsl;

namespace {

struct Line {
  Tensor<float, Shape<2>> slope;
  TFDSL_FIELDS(Line, slope);
};

// clang-format off
template <class X> int norm(const X& /*x*/) { return 1; }
template <class T, int N> int eye() { return 1; }
template <class T, class S> int det(const Tensor<T, S>& /*a*/) { return 1; }
template <class M> int ravel(const M& /*model*/) { return 1; }
template <class V, class M> int unravel(const V& /*flat*/, M& /*model*/) { return 1; }
template <class F, Model M> int hessian(F&& /*f*/, const M& /*model*/) { return 1; }
template <class F, class X> int hessian(const F& /*f*/, const X& /*x*/) requires TypedTensor<X> { return 1; }
int jacobian(const auto& /*f*/, const Line& /*model*/) { return 1; }
template <class M> requires requires(M model) { model.slope; } int zeros_like(M&& /*model*/) { return 1; }
template <class M> requires requires(M model) { model.slope; } int operator+(const M& /*a*/, const M& /*b*/) { return 1; }
struct Reduction {};
constexpr int dot = 1, trace = 1, diff = 1, fft = 1, repeat = 1, linspace = 1, median = 1;
// clang-format on

}  // namespace

int main() try {
  Line line;
  const auto x = ones<float, Shape<2, 2>>();
  const auto f = [](const Line& m) { return sum(m.slope); };
  [[maybe_unused]] const Reduction reduction;
  vector<int> results{norm(x),
                      eye<float, 2>(),
                      det(x),
                      ravel(line),
                      unravel(line.slope, line),
                      hessian(f, line),
                      hessian([](const auto& t) { return t * t; }, x),
                      jacobian(f, line),
                      zeros_like(line),
                      line + line,
                      dot * trace * diff * fft * repeat * linspace * median};
  return ranges::count(results, 1) == ssize(results) ? 0 : 1;
} catch (const exception&) {
  return 1;
}
