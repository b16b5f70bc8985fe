#pragma once

// Weights in a format that is named at run time. Each function gives the model from
// within its `Packed`, whose weights stay packed.

#include <stdexcept>
#include <string_view>
#include <tfdsl/io/checkpoint.hpp>
#include <tfdsl/packed.hpp>
#include <type_traits>

namespace hub {

using namespace tfdsl;

/// `make(std::type_identity<Type>{})` for the type that holds an `M` with such weights.
template <class M, PathParts... Skipped>
M with_weights(std::string_view name, const auto& make) {
  const auto as = [&]<class Format>(Format) {
    return *make(std::type_identity<Packed<Format, M, Skipped...>>{});
  };
  if (name == "plain") return make(std::type_identity<M>{});
  if (name == "float32") return as(float{});
  if (name == "bfloat16") return as(bfloat16{});
  if (name == "float16") return as(float16{});
  if (name == "int8") return as(Int8{});
  if (name == "q8_0") return as(Q8_0{});
  // As in llama.cpp, the embedding of the tokens keeps 8 bits, since it is often the output layer
  // too.
  using Mostly4Bits = Packed<Q8_0, Packed<Q4_0, M, "tokens", Skipped...>, Skipped...>;
  if (name == "q4_0") return **make(std::type_identity<Mostly4Bits>{});
  throw std::invalid_argument(fmt::format("no weights are named {:?}", name));
}

/// It packs each weight as it is read.
template <class M, PathParts... Skipped>
M load_as(std::string_view weights, const io::Source& source, const io::LoadOptions& options,
          const auto& sizes) {
  return with_weights<M, Skipped...>(weights, [&]<class Type>(std::type_identity<Type>) {
    return io::load_new<Type>(source, options, sizes);
  });
}

template <PathParts... Skipped, class M>
M packed_as(std::string_view weights, const M& model) {
  return with_weights<M, Skipped...>(
      weights, [&]<class Type>(std::type_identity<Type>) { return Type(model); });
}

}  // namespace hub
