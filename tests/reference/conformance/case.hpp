#pragma once

// The tensors of a case as JSON, and how they are compared.

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <tfdsl/tfdsl.hpp>

namespace conformance {

using namespace tfdsl;
using Json = nlohmann::ordered_json;

/// A case failed, though tfdsl threw nothing.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
T read_element(const Json& json) {
  if constexpr (OneOf<T, std::string>) {
    const auto hex = json.get<std::string>();
    std::string bytes;
    for (std::size_t i = 0; i < hex.size(); i += 2) {
      bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    return bytes;
  } else if constexpr (OneOf<T, ComplexTypes>) {
    return {read_element<typename T::value_type>(json.at(0)),
            read_element<typename T::value_type>(json.at(1))};
  } else if constexpr (OneOf<T, FloatTypes>) {
    return static_cast<T>(json.is_string() ? std::stod(json.get<std::string>())
                                           : json.get<double>());
  } else {
    return json.get<T>();
  }
}

inline DataType read_dtype(const Json& tensor) {
  const auto name = tensor.at("dtype").get<std::string>();
  for (const DataType dtype : from_tensor_types<ValueTypes>()) {
    if (name_of(dtype) == name) return dtype;
  }
  throw Mismatch("unknown dtype " + name);
}

inline AnyTensor read_tensor(const Json& tensor) {
  const auto read = [&]<class T>(std::type_identity<T>) {
    std::vector<T> values;
    for (const Json& value : tensor.at("values")) values.push_back(read_element<T>(value));
    return AnyTensor(
        TensorData<T>(PartialShape(tensor.at("shape").get<std::vector<Index>>()), values));
  };
  return visit<ValueTypes>(read, read_dtype(tensor));
}

struct Tolerance {
  double relative;
  double absolute;

  /// NaN matches NaN, and infinities match exactly.
  [[nodiscard]] bool admits(std::complex<double> got, std::complex<double> want) const {
    const auto is_same = [](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b));
    };
    if (is_same(got.real(), want.real()) && is_same(got.imag(), want.imag())) return true;
    return std::isfinite(std::abs(want)) &&
           std::abs(got - want) <= absolute + relative * std::abs(want);
  }
};

inline void compare(const std::string& name, const AnyTensor& got, const AnyTensor& want,
                    Tolerance tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    throw Mismatch(fmt::format("{} is {} {}, not {} {}", name, got.dtype(), got.shape(),
                               want.dtype(), want.shape()));
  }
  const auto compare_values = [&]<class T>(const TensorData<T>& data) {
    const auto actual = data.to_vector();
    const auto expected = want.data<T>().to_vector();
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const T& a = actual[i];
      const T& b = expected[i];
      bool holds = a == b;
      if constexpr (OneOf<T, FloatTypes>) {
        holds = tolerance.admits(static_cast<double>(a), static_cast<double>(b));
      }
      if constexpr (OneOf<T, ComplexTypes>) holds = tolerance.admits(a, b);
      if (!holds) {
        throw Mismatch(fmt::format("{}[{}] is {}, not {}", name, i, scalar(a), scalar(b)));
      }
    }
  };
  visit<ValueTypes>(compare_values, got);
}

}  // namespace conformance
