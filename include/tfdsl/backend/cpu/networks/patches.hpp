#pragma once

// The windows of a convolution as a matrix that a product reads in place.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/products/gemm_tile.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// Where each element of a view lies.
class Offsets : public Scratch<Index> {
 public:
  [[gnu::noinline]] explicit Offsets(const Layout& view) : Scratch(view.extents.count()) {
    const Layout lines = collapse(view);
    const Index length = lines.extents.back();
    const Index step = lines.strides.back();
    Cursor cursor(lines, 0);
    for (Index *to = data(), *end = to + view.extents.count(); to != end; to += length) {
      for (Index i = 0, first = cursor.offset(); i < length; ++i) to[i] = first + i * step;
      cursor.advance(length);
    }
  }
};

/// A view as the longest runs that it allows.
class Runs {
 public:
  explicit Runs(const Layout& view)
      : lines_(collapse(view)),
        starts_({lines_.extents.with(lines_.extents.rank - 1, 1), lines_.strides, lines_.offset}) {}

  [[nodiscard]] Path path() const {
    return {lines_.extents.back(), lines_.strides.back(),
            lines_.extents.count(0, lines_.extents.rank - 1), starts_.data()};
  }

 private:
  Layout lines_;
  Offsets starts_;
};

/// Some images, with all the padding that their windows reach. If that is none, they are not
/// copied.
template <class T>
class Patches {
 public:
  Patches(const Windows& windows, const T* input, Index first, Index images)
      : windows_(windows),
        source_(input + first * windows.inputs() * windows.channels),
        is_padded_(std::ranges::any_of(
            windows.slides,
            [](const Slide& own) { return own.before != 0 || own.reach() > own.input; })),
        whole_(row_major(extents_of(images, size(0), size(1), size(2), windows.channels))),
        padded_(is_padded_ ? checked_count("conv", whole_.extents) : 0) {
    if (is_padded_) pad();
  }

  [[nodiscard]] const T* data() const { return is_padded_ ? padded_.data() : source_; }

  /// The first element of each window.
  [[nodiscard]] Layout corners() const { return spaced(&Slide::output, &Slide::stride, 4); }

  /// From there, each channel of each tap.
  [[nodiscard]] Layout taps() const { return spaced(&Slide::size, &Slide::dilation, 0); }

 private:
  [[nodiscard]] Index size(int axis) const {
    return is_padded_ ? windows_.slides[axis].reach() : windows_.slides[axis].input;
  }

  [[nodiscard]] Layout spaced(Index Slide::* count, Index Slide::* step, int dropped) const {
    Layout view = whole_;
    view.extents[dropped] = 1;
    for (int axis = 0; axis < max_spatial_axes; ++axis) {
      view.extents[axis + 1] = windows_.slides[axis].*count;
      view.strides[axis + 1] *= windows_.slides[axis].*step;
    }
    return view;
  }

  /// The padding in front may be negative, and then cuts.
  void pad() const {
    const Slide& deep = windows_.slides[0];
    const Slide& high = windows_.slides[1];
    const Slide& wide = windows_.slides[2];
    const Index channels = windows_.channels;
    const Index length = whole_.strides[2];
    const Index left = std::clamp<Index>(wide.before * channels, 0, length);
    const Index right = std::clamp<Index>((wide.before + wide.input) * channels, left, length);
    const Layout lines{whole_.extents.part(0, 3), whole_.strides.part(0, 3)};
    parallel_for(lines.extents.count(), 2 * grain_for(length), [&](Index begin, Index end) {
      for (Cursor line(lines, begin); begin < end; ++begin, line.advance(1)) {
        T* const to = padded_.data() + line.offset();
        const Index d = line.position(1) - deep.before;
        const Index h = line.position(2) - high.before;
        if (d < 0 || d >= deep.input || h < 0 || h >= high.input || left == right) {
          fill_run(to, length, T{});
          continue;
        }
        const Index pixel = ((line.position(0) * deep.input + d) * high.input + h) * wide.input;
        fill_run(to, left, T{});
        copy_run(source_ + ((pixel - wide.before) * channels + left), to + left, right - left);
        fill_run(to + right, length - right, T{});
      }
    });
  }

  const Windows& windows_;
  const T* source_;
  bool is_padded_;
  Layout whole_;
  Scratch<T> padded_;
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
