#pragma once

// The tfdsl side of the comparisons with PyTorch. Each case runs in a folder where it finds
// in.npz and perhaps weights.safetensors, and leaves out.npz.

#include <functional>
#include <map>
#include <string>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/io/npz.hpp>
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

using Cases = std::map<std::string, std::function<io::NamedTensors(const io::NamedTensors&)>>;

Cases file_cases();
Cases model_cases();

template <auto... Dims>
using Floats = Tensor<float, Shape<Dims...>>;
