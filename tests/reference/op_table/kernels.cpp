#include "reference/op_table/row.hpp"

// A rule's dense and sparse kernels have one constraint.

template <class T>
extern Tensor<T, Shape<2>> w;
template <class T>
extern Tensor<detail::Compute<T>, Shape<2>> s;

void print_kernels() {
  // clang-format off
  ROW("apply_gradient_descent", "ResourceApplyGradientDescent", apply_gradient_descent(w<T>, 0, v<T>));
  ROW("apply_momentum", "ResourceApplyMomentum ResourceSparseApplyMomentum", apply_momentum(w<T>, s<T>, 0, v<T>, 0));
  ROW("apply_adadelta", "ResourceApplyAdadelta ResourceSparseApplyAdadelta", apply_adadelta(w<T>, s<T>, s<T>, 0, 0, 0, v<T>));
  ROW("apply_adagrad", "ResourceApplyAdagrad ResourceSparseApplyAdagrad", apply_adagrad(w<T>, s<T>, 0, v<T>));
  ROW("apply_adagrad_da", "ResourceApplyAdagradDA ResourceSparseApplyAdagradDA", apply_adagrad_da(w<T>, s<T>, s<T>, v<T>, 0, 0, 0, 0));
  ROW("apply_proximal_gradient_descent", "ResourceApplyProximalGradientDescent ResourceSparseApplyProximalGradientDescent", apply_proximal_gradient_descent(w<T>, 0, 0, 0, v<T>));
  ROW("apply_proximal_adagrad", "ResourceApplyProximalAdagrad ResourceSparseApplyProximalAdagrad", apply_proximal_adagrad(w<T>, s<T>, 0, 0, 0, v<T>));
  ROW("apply_ftrl", "ResourceApplyFtrl ResourceSparseApplyFtrl", apply_ftrl(w<T>, s<T>, s<T>, v<T>, 0, 0, 0, 0));
  ROW("apply_ftrl_v2", "ResourceApplyFtrlV2 ResourceSparseApplyFtrlV2", apply_ftrl_v2(w<T>, s<T>, s<T>, v<T>, 0, 0, 0, 0, 0));
  ROW("apply_adam", "ResourceApplyAdam", apply_adam(w<T>, s<T>, s<T>, 0, 0, 0, 0, 0, 0, v<T>));
  ROW("apply_adam_with_amsgrad", "ResourceApplyAdamWithAmsgrad", apply_adam_with_amsgrad(w<T>, s<T>, s<T>, s<T>, 0, 0, 0, 0, 0, 0, v<T>));
  ROW("apply_adamax", "ResourceApplyAdaMax", apply_adamax(w<T>, s<T>, s<T>, 0, 0, 0, 0, 0, v<T>));
  ROW("apply_rmsprop", "ResourceApplyRMSProp ResourceSparseApplyRMSProp", apply_rmsprop(w<T>, s<T>, s<T>, 0, 0, 0, 0, v<T>));
  ROW("apply_centered_rmsprop", "ResourceApplyCenteredRMSProp ResourceSparseApplyCenteredRMSProp", apply_centered_rmsprop(w<T>, s<T>, s<T>, s<T>, 0, 0, 0, 0, v<T>));
  ROW("apply_add_sign", "ResourceApplyAddSign", apply_add_sign(w<T>, s<T>, 0, 0, 0, 0, v<T>));
  ROW("apply_power_sign", "ResourceApplyPowerSign", apply_power_sign(w<T>, s<T>, 0, 0, 0, 0, v<T>));
  ROW("sparse_apply_adagrad (indices)", "ResourceSparseApply*.Tindices", sparse_apply_adagrad(w<float>, s<float>, 0, v<float>, v<T>));
  // clang-format on
}
