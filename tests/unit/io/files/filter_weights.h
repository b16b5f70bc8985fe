// Written by tfdsl::io::save_embedded, for tfdsl::load_embedded.
#pragma once

#include <array>
#include <tfdsl/tfdsl.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
// clang-format off
inline constexpr std::array<tfdsl::EmbeddedTensor, 5> filter_weights{{
  {"gru.weight_ih", tfdsl::DataType{1}, 2, {1,3,}, {
      "\x00\x00\x00\x3f\x00\x00\x80\xbf\x00\x00\xc0\x3f", 12}},
  {"gru.weight_hh", tfdsl::DataType{1}, 2, {1,3,}, {
      "\x00\x00\x00\x40\x00\x00\x80\x3e\x00\x00\x80\xbf", 12}},
  {"gru.bias_ih", tfdsl::DataType{1}, 1, {3,}, {
      "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00", 12}},
  {"gru.bias_hh", tfdsl::DataType{1}, 1, {3,}, {
      "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x3e", 12}},
  {"version", tfdsl::DataType{9}, 0, {}, {
      "\xf9\xff\xff\xff\xff\xff\xff\xff", 8}},
}};
// clang-format on
#pragma GCC diagnostic pop
