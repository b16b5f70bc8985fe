#pragma once

// All of tfdsl but the file formats, which <tfdsl/io.hpp> adds.
//
// Each header comes before those that use it: g++ prints the chain of includes by which it first
// reached a header, and this order keeps that to two lines.

// clang-format off
#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/type_list.hpp"
#include "tfdsl/types/constraints.hpp"
#include "tfdsl/types/device.hpp"
#include "tfdsl/types/shape.hpp"
#include "tfdsl/types/shape_rules.hpp"
#include "tfdsl/types/reshape_rules.hpp"
#include "tfdsl/types.hpp"

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/core/fuse.hpp"
#include "tfdsl/core/print.hpp"
#include "tfdsl/core/variable.hpp"
#include "tfdsl/core/state.hpp"
#include "tfdsl/core/model.hpp"
#include "tfdsl/core/walk.hpp"
#include "tfdsl/core/frozen.hpp"
#include "tfdsl/core/hana_struct.hpp"
#include "tfdsl/core/tensor_data.hpp"
#include "tfdsl/core/any_tensor.hpp"

#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/naming.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/ops/in_place.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/argmax.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/softmax.hpp"
#include "tfdsl/ops/random.hpp"

#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/optim/minimize.hpp"
#include "tfdsl/optim/rule_minimizer.hpp"
#include "tfdsl/optim/gradient_descent.hpp"
#include "tfdsl/optim/adam.hpp"
#include "tfdsl/nn/dense.hpp"
#include "tfdsl/nn/losses.hpp"
#include "tfdsl/data/batches.hpp"
// clang-format on

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/precompiled.hpp"
#endif
