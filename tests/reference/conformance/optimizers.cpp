#include "runner.hpp"

namespace conformance {
namespace {

template <class T, int Rank>
using Cell = Variable<T, AnyShape<Rank>, Device>;

/// A case gives the settings of a complex kernel as complex numbers, with no imaginary part.
template <class X>
auto as_setting(const X& x) {
  if constexpr (OneOf<typename X::value_type, ComplexTypes> && X::rank == 0) {
    return real(x);
  } else {
    return x;
  }
}

template <std::size_t, class X>
using Each = X;

/// The variable and its slots are the first `State` inputs, and the outputs. `Rest` are the others.
template <std::size_t State, class X, class... Rest>
void add_kernel(std::string_view op, std::string_view attributes, auto kernel, auto... options) {
  [&]<std::size_t... Slot>(std::index_sequence<Slot...>) {
    add<Each<Slot, X>..., Rest...>(op, attributes, [=](Each<Slot, X>... state, Rest... rest) {
      std::array cells{Cell<typename X::value_type, X::rank>(state)...};
      kernel(cells[Slot]..., as_setting(rest)..., options...);
      return std::array{cells[Slot].read_value()...};
    });
  }(std::make_index_sequence<State>{});
}

/// A rule's kernels take `State` variables, then `Before` settings, the gradient, and `After` more.
/// `Last` may be the type of one more input.
template <std::size_t State, std::size_t Before, std::size_t After = 0, class... Last>
struct Rule {
  std::string name;
  std::string attributes = {};

  template <class T, int Rank, class... Indices>
  void add_form(std::string_view prefix, auto kernel, auto... options) const {
    [&]<std::size_t... B, std::size_t... A>(std::index_sequence<B...>, std::index_sequence<A...>) {
      using X = Of<T, Rank>;
      add_kernel<State, X, Each<B, Of<T, 0>>..., X, Indices..., Each<A, Of<T, 0>>..., Last...>(
          std::string(prefix) + name, attributes, kernel, options...);
    }(std::make_index_sequence<Before>{}, std::make_index_sequence<After>{});
  }

  template <class Kernel>
  static constexpr bool takes_complex = OneOf<std::complex<float>, typename Kernel::Dtypes>;

  template <class Kernel>
  void dense(const Kernel& kernel, auto... options) const {
    add_form<float, 1>("ResourceApply", kernel, options...);
    add_form<double, 2>("ResourceApply", kernel, options...);
    if constexpr (takes_complex<Kernel>) {
      add_form<std::complex<float>, 1>("ResourceApply", kernel, options...);
    }
  }

  template <class Kernel>
  void both(const auto& for_whole, const Kernel& kernel, auto... options) const {
    dense(for_whole, options...);
    add_form<float, 2, I32<1>>("ResourceSparseApply", kernel, options...);
    add_form<double, 1, I64<1>>("ResourceSparseApply", kernel, options...);
    if constexpr (takes_complex<Kernel>) {
      add_form<std::complex<float>, 1, I32<1>>("ResourceSparseApply", kernel, options...);
    }
  }
};

using Pair = List<F64<2>, F64<1>>;

/// The gradients of the steps lie along their first axis.
void add_steps(const std::string& name, const std::function<void(Pair&, const Pair&)>& fresh) {
  add<F64<2>, F64<1>, F64<3>, F64<2>>(
      "Optax" + name, "", [=](auto matrix, auto vector, auto of_matrix, auto of_vector) {
        auto minimizer = fresh;
        Pair model{matrix, vector};
        for (Index step = 0; step < of_matrix.dim(0); ++step) {
          minimizer(model, {strided_slice(of_matrix, step), strided_slice(of_vector, step)});
        }
        return std::pair(get<0>(model), get<1>(model));
      });
}

void add_minimizers() {
  using namespace optim;
  constexpr auto pytorch = EpsilonPlacement::pytorch;
  add_steps("Adam", Adam<double>({0.1, 0.8, 0.9, 0.01, pytorch}));
  add_steps("AdamW", AdamW<double>({0.1, 0.8, 0.9, 0.01, 0.3}));
  add_steps("RMSProp", RMSProp<double>({0.1, 0.8, 0.5, 0.01, pytorch}));
  add_steps("CenteredRMSProp", CenteredRMSProp<double>({0.1, 0.8, 0, 0.01, pytorch}));
  add_steps("Lion", Lion<double>({0.1, 0.8, 0.9, 0.3}));
  add_steps("Lamb", Lamb<double>({0.1, 0.8, 0.9, 0.01, 0.3}));
  for (const bool nesterov : {true, false}) {
    add_steps(nesterov ? "Muon" : "PlainMuon", Muon<double>({.learning_rate = 0.1,
                                                             .momentum = 0.7,
                                                             .weight_decay = 0.3,
                                                             .nesterov = nesterov,
                                                             .adam_rate_ratio = 0.5,
                                                             .beta1 = 0.8,
                                                             .beta2 = 0.9,
                                                             .epsilon = 0.01}));
  }
  Momentum<double> momentum({.learning_rate = 0.1, .nesterov = true});
  momentum.schedule = schedules::cosine(4, 0.2);
  add_steps("ScheduledClippedMomentum", [momentum](Pair& model, const Pair& gradients) mutable {
    momentum(model, with_weight_decay(clip_by_global_norm(gradients, 2), model, 0.3));
  });
}

}  // namespace

void add_optimizers() {
  Rule<1, 1>{"GradientDescent"}.dense(resource_apply_gradient_descent);
  Rule<3, 3>{"Adadelta"}.both(resource_apply_adadelta, sparse_apply_adadelta);
  Rule<2, 1>{"Adagrad"}.both(resource_apply_adagrad, sparse_apply_adagrad);
  Rule<3, 0, 3, I64<0>>{"AdagradDA"}.both(resource_apply_adagrad_da, sparse_apply_adagrad_da);
  Rule<1, 3>{"ProximalGradientDescent"}.both(resource_apply_proximal_gradient_descent,
                                             sparse_apply_proximal_gradient_descent);
  Rule<2, 3>{"ProximalAdagrad"}.both(resource_apply_proximal_adagrad,
                                     sparse_apply_proximal_adagrad);
  Rule<3, 0, 4>{"Ftrl"}.both(resource_apply_ftrl, sparse_apply_ftrl);
  Rule<3, 0, 5>{"FtrlV2"}.both(resource_apply_ftrl_v2, sparse_apply_ftrl_v2);
  Rule<3, 4>{"RMSProp"}.both(resource_apply_rmsprop, sparse_apply_rmsprop);
  Rule<4, 4>{"CenteredRMSProp"}.both(resource_apply_centered_rmsprop,
                                     sparse_apply_centered_rmsprop);
  Rule<2, 4>{"AddSign"}.dense(resource_apply_add_sign);
  Rule<2, 4>{"PowerSign"}.dense(resource_apply_power_sign);
  Rule<3, 5>{"AdaMax"}.dense(resource_apply_adamax);
  Rule<4, 6>{"AdamWithAmsgrad"}.dense(resource_apply_adam_with_amsgrad);
  for (const bool nesterov : {false, true}) {
    const std::string attributes = fmt::format(R"("use_nesterov":{})", nesterov);
    const NesterovOptions options{.use_nesterov = nesterov};
    Rule<2, 1, 1>{"Momentum", attributes}.both(resource_apply_momentum, sparse_apply_momentum,
                                               options);
    Rule<3, 6>{"Adam", attributes}.dense(resource_apply_adam, options);
  }
  add_minimizers();
}

}  // namespace conformance
