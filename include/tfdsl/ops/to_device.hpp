#pragma once

// Moving tensors and models between devices. A model on another device has another type, which is
// put together from its moved fields.

#include <array>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/core/frozen.hpp"
#include "tfdsl/core/walk.hpp"
#include "tfdsl/ops/transfer.hpp"
#include "tfdsl/types/counterpart.hpp"

namespace tfdsl {
namespace detail {

// clang-format off
template <class Device> struct ProgramMustIncludeTfdslCudaHpp;
template <class Dtype> struct OnlyCpuHoldsDtype;
template <class M> struct ModelMustTakeDeviceAsTemplateArgument;
// clang-format on

template <template <class> class F, class... Ts, class Device>
struct Rebind<ListOf<F, Ts...>, Device> : std::type_identity<ListOf<F, Rebound<Ts, Device>...>> {};

/// The tensors of a model, trainable or not.
template <class M, class Children = typename Tree<M>::Children>
struct LeavesOf;

template <class M, class... Children>
struct LeavesOf<M, Pack<Children...>>
    : std::type_identity<Union<typename Tree<M>::Trained, typename LeavesOf<Children>::type...>> {};

template <class Device, class... Ts, class... Devices>
FirstOf<Unless<SameDevice<Device, Cpu> || !is_object<Ts>, OnlyCpuHoldsDtype<Ts>>...> dtype_flaw(
    Pack<Value<Ts, Devices>...>);

template <class Device, class... Ts, class... Devices>
std::bool_constant<(SameDevice<Device, Devices> && ...)> are_all_on(Pack<Value<Ts, Devices>...>);

/// A model of this type would stay where it is.
template <class M, class Device>
inline constexpr bool is_stuck =
    std::is_same_v<Rebound<M, Device>, M> &&
    !decltype(are_all_on<Device>(typename TreeOf<M>::Trained{}))::value;

template <class Target, class M>
struct MoveFlaw : FirstOf<typename ModelFlaw<M>::type, typename ModelFlaw<Target>::type> {};

template <DeviceType Device, class M>
struct MoveFlaw<Device, M>
    : FirstOf<typename ModelFlaw<M>::type,
              typename decltype(dtype_flaw<Device>(typename LeavesOf<M>::type{}))::type,
              Unless<!is_stuck<M, Device>, ModelMustTakeDeviceAsTemplateArgument<M>>,
              Unless<Backend<Device>, ProgramMustIncludeTfdslCudaHpp<Device>>> {};

struct Mover {
  template <class To, class From>
  static To moved(const From& from) {
    constexpr Kind kind = Tree<To>::kind;
    if constexpr (std::is_same_v<To, From>) {
      return from;
    } else if constexpr (is_tensor<To>) {
      return Access::tensor<typename To::shape_type>(
          transferred<typename To::device_type>(Access::value(from)));
    } else if constexpr (kind == Kind::leaf) {
      return To(moved<typename To::tensor_type>(from.read_value()));
    } else if constexpr (kind == Kind::state || kind == Kind::frozen) {
      return To(moved<std::remove_cvref_t<decltype(*std::declval<To>())>>(*from));
    } else if constexpr (kind == Kind::optional) {
      return from ? To(moved<typename To::value_type>(*from)) : To();
    } else if constexpr (TupleLike<To>) {
      return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
        using std::get;
        return To{moved<std::tuple_element_t<Each, To>>(get<Each>(from))...};
      }(std::make_index_sequence<std::tuple_size_v<To>>{});
    } else if constexpr (kind == Kind::sequence) {
      To all;
      all.reserve(from.size());
      for (const auto& each : from) all.push_back(moved<typename To::value_type>(each));
      return all;
    } else if constexpr (std::is_aggregate_v<To> && Reflected<To>) {
      return assembled<To>(from, std::make_index_sequence<member_count<To>>{});
    } else {
      static_assert(std::is_constructible_v<To, const From&>,
                    "to: a class with constructors needs one that takes it on another device");
      return To(from);
    }
  }

 private:
  template <class M>
  static constexpr std::size_t member_count = fields_of<M>.count + skipped_of<M>.count;

  /// The fields, and then the skipped members.
  template <std::size_t Position, class M>
  static auto& member(M& model) {
    using Plain = std::remove_const_t<M>;
    if constexpr (Position < fields_of<Plain>.count) {
      return model.*boost::hana::at_c<Position>(fields_of<Plain>.pointers);
    } else {
      return model.*
             boost::hana::at_c<Position - fields_of<Plain>.count>(skipped_of<Plain>.pointers);
    }
  }

  template <std::size_t Position, class M>
  using Member = std::remove_reference_t<decltype(member<Position>(std::declval<M&>()))>;

  template <class To, class From>
  static void assign(To& to, const From& from) {
    if constexpr (std::is_array_v<To>) {
      for (std::size_t i = 0; i < std::size(to); ++i) assign(to[i], from[i]);
    } else {
      to = moved<To>(from);
    }
  }

  /// The macros need not name the members in their order, so each is assigned by name in the end.
  template <class To, class From, std::size_t... Each>
  static To assembled(const From& from, std::index_sequence<Each...> /*members*/) {
    if constexpr (!(std::is_array_v<Member<Each, To>> || ...) &&
                  requires { To{std::declval<const Member<Each, To>&>()...}; }) {
      std::tuple<Member<Each, To>...> parts{moved<Member<Each, To>>(member<Each>(from))...};
      To model{std::as_const(std::get<Each>(parts))...};
      ((member<Each>(model) = std::move(std::get<Each>(parts))), ...);
      return model;
    } else {
      static_assert(std::is_default_constructible_v<To>,
                    "to: TFDSL_FIELDS and then TFDSL_SKIP must name the members in their order");
      To model = without_drawing<To>();
      (assign(member<Each>(model), member<Each>(from)), ...);
      return model;
    }
  }

  /// The initializers that this runs leave the default generator where it was.
  template <class M>
  static M without_drawing() {
    const KeptGenerator kept;
    return M{};
  }
};

}  // namespace detail

/// The type that `to<Device>` gives for a tensor or a model.
template <Model M, DeviceType Device>
using OnDevice = detail::Rebound<detail::Owned<M>, Device>;

/// A copy of a tensor or a model on the device `Target`. Gradients flow back through it. A model of
/// your own takes its device as a template argument; if it has constructors, one must take the same
/// model on another device. `Target` may also be a model that has the members of `M` but for their
/// devices.
template <class Target, class M,
          class Rule = typename detail::MoveFlaw<Target, detail::Owned<M>>::type>
  requires detail::NoneBroken<Rule>
auto to(const M& model) {
  if constexpr (DeviceType<Target>) {
    return detail::Mover::moved<OnDevice<M, Target>>(model);
  } else {
    return detail::Mover::moved<Target>(model);
  }
}

}  // namespace tfdsl
