// Mistakes with the file formats.

#include <tfdsl/io/features.hpp>

#include "prelude.hpp"

auto parse_prices(const std::vector<std::string>& records) {
#ifdef FEATURE_DTYPE  // OneOf; double
  return io::parse_examples<batch>(records, io::FixedFeature<double>{"price"});
#else
  return io::parse_examples<batch>(records, io::FixedFeature<float>{"price"});
#endif
}

auto parse_images(const std::vector<std::string>& records) {
#ifdef FEATURE_SHAPE  // StaticShape
  return io::parse_examples<batch>(records, io::FixedFeature<float, Shape<dynamic>>{"image"});
#else
  return io::parse_examples<batch>(records, io::RaggedFeature<float>{"image"});
#endif
}
