#pragma once

// What the exporters share: tracing a function on inputs of other sizes than its examples', and
// comparing the constants of such traces.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tfdsl/graph/tracer.hpp"
#include "tfdsl/io/elements.hpp"
#include "tfdsl/io/graph/traced_call.hpp"

namespace tfdsl::detail::graph {

/// "input", or such as "output_logits".
inline std::string port_name(const char* kind, const Field& field) {
  const std::string path = field.path();
  return path.empty() ? kind : fmt::format("{}_{}", kind, path);
}

/// A tensor of its own with the example's elements over and over; with zeros if that has none.
inline Array cycled(const Array& example, const Extents& extents) {
  const Array array = Declared{example.buffer->dtype, extents}.make("export");
  const auto fill = [](auto from, auto to) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] = from.empty() ? std::remove_cvref_t<decltype(to[i])>() : from[i % from.size()];
    }
  };
  array.buffer->dtype == DataType::string ? fill(strings_of(example), strings_of(array))
                                          : fill(elements_of(example), elements_of(array));
  return array;
}

/// The graph of the call on its examples, repeated or cut to these sizes.
inline Graph traced(const TracedCall& call, const std::vector<Array>& examples,
                    const std::vector<Extents>& sizes, Fused fused) {
  Trace trace;
  std::size_t next = 0;
  call.inputs.each([&](const Field& field, const Leaf& leaf) {
    *leaf.array =
        placed(cycled(on_host(examples[next]), sizes[next]), examples[next].buffer->remote);
    trace.add_input(port_name("input", field), *leaf.array);
    ++next;
  });
  if (call.weights) trace.name_fields(*call.weights);
  std::optional<Tracer> tracer(std::in_place, trace, fused);
  call.run([&](ModelView results) {
    tracer.reset();
    results.each([&](const Field& field, const Leaf& leaf) {
      trace.add_output(port_name("output", field), leaf.read());
    });
  });
  return std::move(trace).finish();
}

/// `exporter` is the name of the function that the program called.
[[noreturn]] inline void refuse_export(std::string_view exporter, std::string_view op,
                                       std::string_view reason) {
  fail<ValueError>("{}: {} cannot be exported{}{}", exporter, op, reason.empty() ? "" : ": ",
                   reason);
}

inline void check_not_read(std::string_view exporter, bool was_read, std::string_view op) {
  if (!was_read) return;
  fail<ValueError>(
      "{}: in or just before {}, elements that depend on the inputs are read as C++ values, as by "
      "item() or mutate()",
      exporter, op);
}

inline Exact minus_infinity() {
  // -ffast-math lets the compiler put anything in the place of an infinity that it can see.
  const volatile std::uint64_t bits = infinity_bits<double>;
  return -Exact{std::bit_cast<double>(std::uint64_t{bits})};
}

inline bool are_equal(const Array& a, const Array& b) {
  if (a.extents != b.extents || a.is_same(b)) return a.is_same(b);
  if (a.buffer->dtype == DataType::string) return std::ranges::equal(strings_of(a), strings_of(b));
  return std::ranges::equal(elements_of(a), elements_of(b));
}

inline Array copy_of(const Array& array, const Layout& view) {
  const Array copy = Declared{array.buffer->dtype, view.extents}.make("export");
  std::byte* to = elements_of(copy).data();
  write_elements(elements_of(array).data(), element_size(array.buffer->dtype), view,
                 [&](Bytes bytes) { to = copy_bytes(bytes, to); });
  return copy;
}

}  // namespace tfdsl::detail::graph
