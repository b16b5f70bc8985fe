#pragma once

// Attention as tfdsl's function, and self-attention with its projections as tfdsl's layer.

#include "values/value.hpp"

namespace importer {

/// On [batch, heads, steps, size]. A bias is added to the scaled scores, and may be null.
Value attention(const Value& queries, const Value& keys, const Value& values, Exact scale,
                const Value& bias);

/// `output` is the result of a dense layer. Null, unless that is the last of a self-attention.
Value self_attention(const Value& output);

}  // namespace importer
