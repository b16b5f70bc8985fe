#pragma once

// Products and norms. Each becomes a layer of tfdsl's if its weights are constant.

#include "values/fields.hpp"

namespace importer {

/// NumPy's `matmul`, by tfdsl's function of this name.
Value product(const Value& a, const Value& b, std::string_view name = "matmul");

/// `matmul(x, weight) + bias`. The bias may be null.
Value dense(const Value& x, const Value& weight, const Value& bias);

/// Null, unless `table` is a weight with a row for each id.
Value embedding(const Value& table, const Value& ids);

/// By the mean and the variance along one axis, or if `is_centered` is false, by the mean square.
/// The weight and the bias, which may be null, are constant vectors.
Value row_norm(const Value& x, Index axis, bool is_centered, const Value& weight, const Value& bias,
               Exact epsilon);

/// The order of [batch, channels, spatial...] that has the channels last.
Ints channels_last(Index rank);

/// A layer on [batch, ..., channels], called with `x` and then with `more`.
Value on_channels(const Value& x, const Layer& layer, const Expressions& more = {});

/// On [batch, channels, ...]. Null, unless the weight and the bias are constant, with one number
/// for each channel.
Value group_norm(const Value& x, const Size& groups, const Value& weight, const Value& bias,
                 Exact epsilon);

/// The initializer of a norm layer. `more` has its further settings, each after a comma.
std::string norm_initializer(Exact epsilon, std::string_view more = {});

/// `softmax` or `log_softmax`.
Value softmax(const Value& x, Index axis, std::string_view name = "softmax");

}  // namespace importer
