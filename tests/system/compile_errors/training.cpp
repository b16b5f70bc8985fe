// Mistakes with gradients and minimizers.

#include "prelude.hpp"

auto adam_on_bool() {
#ifdef ADAM_ON_BOOL  // OneOfAdamDataTypes; bool
  optim::Adam<bool> adam;
#else
  return optim::Adam<float>();
#endif
}

auto adam_on_strings() {
#ifdef ADAM_ON_STRINGS  // OneOfAdamDataTypes; string
  optim::Adam<std::string> adam;
#else
  return optim::Adam<std::complex<float>>();
#endif
}

auto adam_on_integers() {
#ifdef ADAM_ON_INTEGERS  // Fractional; int
  optim::Adam<std::int32_t> adam;
#else
  return optim::Adam<float16>();
#endif
}

auto gradient_of_integers(const Ints<3>& x) {
#ifdef GRADIENT_OF_INTEGERS  // GradientNeedsFloatOrComplexDtype<int>
  return grad([](const auto& t) { return sum(t * t); }, x);
#else
  return grad([](const auto& t) { return sum(t * t); }, cast<float>(x));
#endif
}

auto gradient_of_a_vector(const Floats<3>& x) {
#ifdef GRADIENT_OF_A_VECTOR  // LossMustBeScalarTensor<Tensor<float, Shape<3>
  return grad([](const auto& t) { return t * t; }, x);
#else
  return grad([](const auto& t) { return sum(t * t); }, x);
#endif
}

auto loss_without_mean(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x,
                       const Ints<batch>& y) {
#ifdef LOSS_WITHOUT_MEAN  // LossMustBeScalarTensor<Tensor<float, Shape<Batch>
  const auto loss = [&](const Net& m) { return sparse_softmax_cross_entropy(m(x), y); };
  return minimize_with(adam, loss, net).item();
#else
  const auto loss = [&](const Net& m) { return mean(sparse_softmax_cross_entropy(m(x), y)); };
  return minimize_with(adam, loss, net).item();
#endif
}

auto loss_that_returns_a_number(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x) {
#ifdef LOSS_THAT_RETURNS_A_NUMBER  // LossMustBeScalarTensor<float>
  return minimize_with(adam, [&](const Net& m) { return sum(m(x)).item(); }, net);
#else
  return minimize_with(adam, [&](const Net& m) { return sum(m(x)); }, net);
#endif
}

auto loss_of_a_mutable_model(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x) {
#ifdef LOSS_OF_A_MUTABLE_MODEL  // LossMustTakeModelAsConst<Net>
  return minimize_with(adam, [&](Net& m) { return sum(m(x)); }, net);
#else
  return minimize_with(adam, [&](const Net& m) { return sum(m(x)); }, net);
#endif
}

auto minimizer_of_another_dtype(Net& net, const Floats<batch, 8>& x) {
#ifdef MINIMIZER_OF_ANOTHER_DTYPE  // WeightsMustHaveMinimizerDtype<float, double>
  return minimize_with(optim::Adam<double>(), [&](const Net& m) { return sum(m(x)); }, net);
#else
  return minimize_with(optim::Adam<float>(), [&](const Net& m) { return sum(m(x)); }, net);
#endif
}

auto training_a_const_model(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x) {
#ifdef TRAINING_A_CONST_MODEL  // ModelMustNotBeConstOrTemporary<const Net
  return minimize_with(adam, [&](const Net& m) { return sum(m(x)); }, std::as_const(net));
#else
  return minimize_with(adam, [&](const Net& m) { return sum(m(x)); }, net);
#endif
}

auto gradients_of_another_model(optim::Adam<float>& adam, Net& net, const Net& gradients) {
#ifdef GRADIENTS_OF_ANOTHER_MODEL  // GradientsMustHaveModelType<Net, Dense<float, 8, 3
  adam(net, gradients.layer);
#else
  adam(net, gradients);
#endif
}

auto shapes_inside_a_generic_loss(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x,
                                  const Floats<batch, 4>& y) {
#ifdef SHAPES_INSIDE_A_GENERIC_LOSS  // ShapesMustBroadcast<Shape<Batch, 3>, Shape<Batch, 4>>
  const auto loss = [&](const auto& m) { return mean(square(m(x) - y)); };
  return minimize_with(adam, loss, net).item();
#else
  const auto loss = [&](const auto& m) { return mean(square(m(x) - slice<1, 0, 3>(y))); };
  return minimize_with(adam, loss, net).item();
#endif
}

auto dtype_inside_a_generic_loss(const Net& net, const Floats<batch, 8>& x) {
#ifdef DTYPE_INSIDE_A_GENERIC_LOSS  // NumberMustNotWidenDtype<double, float>
  return grad([&](const auto& m) { return 0.5 * sum(m(x)); }, net);
#else
  return grad([&](const auto& m) { return 0.5F * sum(m(x)); }, net);
#endif
}

auto labels_inside_a_generic_loss(optim::Adam<float>& adam, Net& net, const Floats<batch, 8>& x,
                                  const Ints<steps>& y) {
#ifdef LABELS_INSIDE_A_GENERIC_LOSS  // OneLabelPerRow<; Shape<Batch, 3>; Shape<Steps>
  const auto loss = [&](const auto& m) { return mean(sparse_softmax_cross_entropy(m(x), y)); };
  return minimize_with(adam, loss, net).item();
#else
  const auto labels = rename_dim<steps, batch>(y);
  const auto loss = [&](const auto& m) { return mean(sparse_softmax_cross_entropy(m(x), labels)); };
  return minimize_with(adam, loss, net).item();
#endif
}

auto adam_kernel_on_integers([[maybe_unused]] std::array<Ints<3>, 3>& i,
                             [[maybe_unused]] std::array<Floats<3>, 3>& f) {
#ifdef ADAM_KERNEL_ON_INTEGERS  // Fractional; int
  return apply_adam(i[0], i[1], i[2], 0.9, 0.9, 1, 0.9, 0.9, 0, i[0]);
#else
  return apply_adam(f[0], f[1], f[2], 0.9, 0.9, 1, 0.9, 0.9, 0, f[0]);
#endif
}

// KERNEL_SLOT_SHAPE is reported in parts

auto kernel_slot_shape(Floats<3>& w, [[maybe_unused]] Floats<4>& longer,
                       [[maybe_unused]] Floats<3>& slot) {
#ifdef KERNEL_SLOT_SHAPE  // Shape<4>; Shape<3>
  return apply_adagrad(w, longer, 0.1, w);
#else
  return apply_adagrad(w, slot, 0.1, w);
#endif
}

auto comparing_complex_weights() {
#ifdef COMPARING_COMPLEX_WEIGHTS  // OneOf<; complex<float>
  return sizeof(optim::AdaMax<std::complex<float>>);
#else
  return sizeof(optim::RMSProp<std::complex<float>>);
#endif
}

auto lbfgs_on_complex(Tensor<std::complex<float>, Shape<3>>& z) {
#ifdef LBFGS_ON_COMPLEX  // WeightsAreReal; complex<float>
  return optim::lbfgs([](const auto& x) { return sum(abs(x)); }, z);
#else
  return grad([](const auto& x) { return sum(abs(x)); }, z);
#endif
}

auto hessian_of_a_vector(const Floats<3>& x) {
#ifdef HESSIAN_OF_A_VECTOR  // LossMustBeScalarTensor<; Shape<3>
  return hessian([](const auto& t) { return t * t; }, x);
#else
  return hessian([](const auto& t) { return sum(t * t); }, x);
#endif
}
