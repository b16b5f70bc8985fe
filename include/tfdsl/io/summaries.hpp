#pragma once

// Summaries of numbers and of text.

#include <algorithm>
#include <cfloat>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/proto/summary.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl {
namespace detail {

/// TensorFlow's: 0, and both ways from 1e-12 in steps of a tenth.
inline std::vector<double> bucket_limits() {
  std::vector<double> limits{-DBL_MAX, 0, DBL_MAX};
  for (double limit = 1e-12; limit < 1e20;) {
    limits.insert(limits.end(), {-limit, limit});
    limit *= 1.1;
  }
  std::ranges::sort(limits);
  return limits;
}

inline io::Summary::Histogram histogram_of(std::string_view tag, std::span<const double> values) {
  static const std::vector<double> limits = bucket_limits();
  std::vector<double> counts(limits.size());
  io::Summary::Histogram histogram{DBL_MAX, -DBL_MAX, static_cast<double>(values.size()), 0, 0,
                                   {},      {}};
  for (const double value : values) {
    if (!holds_finite(value)) fail<ValueError>("histogram_summary: {:?} holds {}", tag, value);
    ++counts[static_cast<std::size_t>(std::upper_bound(limits.begin(), limits.end() - 1, value) -
                                      limits.begin())];
    histogram.min = std::min(histogram.min, value);
    histogram.max = std::max(histogram.max, value);
    histogram.sum += value;
    histogram.sum_squares += value * value;
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    // A run of empty buckets becomes one.
    if (counts[i] == 0 && i + 1 < counts.size() && counts[i + 1] == 0) continue;
    histogram.limits.push_back(limits[i]);
    histogram.buckets.push_back(counts[i]);
  }
  return histogram;
}

}  // namespace detail

namespace io {

/// One point of the curve named `tag`. The value is rounded to `float`.
inline Summary scalar_summary(std::string tag, double value) {
  return {{{std::move(tag), static_cast<float>(value)}}};
}

template <OneOf<RealTypes> T, class S>
  requires HasOneElement<S>
Summary scalar_summary(std::string tag, const Tensor<T, S>& value) {
  return scalar_summary(std::move(tag), static_cast<double>(value.item()));
}

/// In TensorFlow's buckets. As there, a NaN or an infinity is a `ValueError`.
template <OneOf<RealTypes> T, class S>
Summary histogram_summary(const std::string& tag, const Tensor<T, S>& values) {
  const std::vector<double> wide(values.values().begin(), values.values().end());
  return {{{tag, detail::histogram_of(tag, wide)}}};
}

/// TensorBoard renders it as Markdown.
inline Summary markdown_summary(std::string tag, const std::string& markdown) {
  if (!detail::is_utf8(markdown)) {
    detail::fail<ValueError>("Summary: the text of the summary {:?} is not UTF-8", tag);
  }
  return {{{std::move(tag), AnyTensor(scalar(markdown)), "text"}}};
}

/// TensorBoard shows it as it is, whatever Markdown or HTML it holds.
inline Summary text_summary(std::string tag, std::string_view text) {
  std::string fence = "```";
  for (std::size_t run = 0; const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    if (run == fence.size()) fence += '`';
  }
  return markdown_summary(std::move(tag), fmt::format("{0}\n{1}\n{0}", fence, text));
}

}  // namespace io
}  // namespace tfdsl
