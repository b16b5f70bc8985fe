#pragma once

// The kernels for instructions that this processor may lack, with scalar code in their place.

#include <string>
#include <tfdsl/backend/api/multiplication.hpp>
#include <vector>

struct KernelSet {
  std::string name;
  std::vector<std::pair<tfdsl::detail::PackedFormat, tfdsl::detail::PackedProduct>> packed;
  /// Each may be null.
  tfdsl::detail::cpu::RoundedProduct rounded = nullptr;
  void (*halves)(const tfdsl::detail::Product<tfdsl::bfloat16>&) = nullptr;
  void (*bytes)(const tfdsl::detail::cpu::ByteProduct&) = nullptr;
};

std::vector<KernelSet> stand_ins();
