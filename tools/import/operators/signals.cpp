// Fourier transforms and windows. ONNX holds a complex number along a last axis of 2.

#include <numbers>

#include "operators/operators.hpp"

namespace importer {
namespace {

using enum DataType;

/// Along the last axis but one, which is first cut or padded to the length. It is computed in
/// float64, so that a weak frequency keeps its digits beside a strong one.
Value transformed(const Value& given, const Size& length, bool is_inverse, bool is_one_sided) {
  require_floats(given);
  if (given.dim(-1) != 1 && given.dim(-1) != 2) refuse("its last size must be 1 or 2");
  const bool gives_reals = is_inverse && is_one_sided;
  const Size bins = length / 2 + 1;
  Value x = padded(cast(given, float64), -2, 0, (gives_reals ? bins : length) - given.dim(-2), "");
  x = padded(x, -1, 0, 2 - x.dim(-1), "");
  Program& program = x.program();
  const Dims leading = x.dims().part(0, x.rank() - 2);
  const Expressions parts{code_of(picked(x, -1, 0)), code_of(picked(x, -1, 1))};
  if (gives_reals) {
    const Value reals = emit(program, {"irfft(complex($0, $1), $2)",
                                       parts + Expressions{program.index(length)},
                                       x.dtype(),
                                       leading + Dims{length},
                                       {},
                                       {leading.count()}});
    return cast(unsqueezed(reals, {-1}), given.dtype());
  }
  Expression* const spectrum =
      program.add({.kind = Kind::tuple,
                   .text = is_inverse ? "ifft(complex($0, $1))" : "fft(complex($0, $1))",
                   .operands = parts});
  const Value both =
      emit(program, {"stack<-1>(real($0), imag($1))", {spectrum, spectrum}, x.dtype(), x.dims()});
  return cast(is_one_sided ? sliced(both, -2, 0, bins) : both, given.dtype());
}

Value dft(const Site& node) {
  const Index axis = node[0].axis(node.integers_at(2, "axis", {node.opset < 20 ? 1 : -2})[0]);
  const Value x = moved_axis(node[0], axis, -2);
  const bool is_inverse = node.flag("inverse");
  const bool is_one_sided = node.flag("onesided");
  const Size usual = is_inverse && is_one_sided ? (x.dim(-2) - 1) * 2 : x.dim(-2);
  return moved_axis(
      transformed(x, node[1] ? size_in(node[1], "dft_length") : usual, is_inverse, is_one_sided),
      -2, axis);
}

Value stft(const Site& node) {
  const Value x = node[0].rank() == 2 ? unsqueezed(node[0], {2}) : node[0];
  const Size hop = size_in(node[1], "frame_step");
  const Size length = node[2] ? node[2].dim(0) : size_in(node[3], "frame_length");
  const Value starts =
      iota(node.program, (x.dim(1) - length) / hop + 1) * size_value(node.program, hop);
  const Value frames = gathered(x, 1, unsqueezed(starts, {1}) + iota(node.program, length));
  return transformed(node[2] ? frames * unsqueezed(node[2], {1}) : frames, length, false,
                     node.flag("onesided", true));
}

/// `a - b cos(angle) + c cos(2 angle)`.
Value cosine_window(const Site& node, Exact a, Exact b, Exact c) {
  const Size size = size_in(node[0], "size");
  const Value period =
      cast(size_value(node.program, node.flag("periodic", true) ? size : size - 1), float64);
  const Value angles = cast(iota(node.program, size), float64) * (2 * std::numbers::pi) / period;
  const Value first = a - call("cos", {angles}) * b;
  return cast(c == 0 ? first : first + call("cos", {angles * 2}) * c,
              node.dtype("output_datatype", float32));
}

}  // namespace

void add_signals(Operators& table) {
  table.add("DFT", "axis inverse onesided", dft);
  table.add("STFT", "onesided", stft);
  table.add("HannWindow", "output_datatype periodic",
            [](const Site& node) { return cosine_window(node, 0.5, 0.5, 0); });
  table.add("BlackmanWindow", "output_datatype periodic",
            [](const Site& node) { return cosine_window(node, 0.42, 0.5, 0.08); });
  table.add("HammingWindow", "alpha beta output_datatype periodic", [](const Site& node) {
    const bool is_old = node.opset < 29;
    return cosine_window(node, node.real("alpha", is_old ? 25.0F / 46 : 0.54F),
                         node.real("beta", is_old ? 21.0F / 46 : 0.46F), 0);
  });
}

}  // namespace importer
