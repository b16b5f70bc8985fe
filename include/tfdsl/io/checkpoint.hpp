#pragma once

// Models and training runs in safetensors files, and models from PyTorch's files.

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/options.hpp"
#include "tfdsl/io/safetensors.hpp"
#include "tfdsl/nn/undrawn.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
void save_checkpoint(const std::filesystem::path& path, const SaveSubject& subject,
                     const io::SaveOptions& options);
std::vector<std::byte> checkpoint_bytes(const SaveSubject& subject, const io::SaveOptions& options);
io::LoadReport load_checkpoint(const io::Source& source, const LoadSubject& subject,
                               const io::LoadOptions& options);
void load_new_model(const io::Source& source, const std::function<ModelView()>& construct,
                    const io::LoadOptions& options);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/loading.hpp"
#include "tfdsl/io/saving.hpp"
#endif

namespace tfdsl {
namespace detail {

template <class X>
struct PartMustBeModelMinimizerGeneratorOrNumber;

/// A variable by reference, and a `std::tie` or a temporary by value. What cannot be written can
/// only be saved.
template <class X>
auto held(std::string name, X&& x) {
  return [name = std::move(name),
          kept = std::tuple<X>(std::forward<X>(x))](const Archive& archive) -> auto& {
    if (!is_writable<X> && !archive.is_saving()) {
      fail<ValueError>("load: {} is const or a temporary", name);
    }
    return const_cast<std::remove_cvref_t<X>&>(std::get<0>(kept));
  };
}

template <class X>
inline constexpr bool is_checkpointable = is_archivable<std::remove_cvref_t<X>>;

}  // namespace detail

namespace io {

/// A model, one of the library's optimizers, a `MovingAverage`, a `Generator`, a `data::Position`
/// or a number.
template <class X>
concept Checkpointable = detail::is_checkpointable<X>;

/// Refers to something that a `Checkpoint` holds beside its model.
class CheckpointPart {
 public:
  /// The name, such as "adam", must not be empty or have a slash.
  template <Checkpointable X>
  CheckpointPart(std::string name, X&& x) : name_(std::move(name)) {
    value_ = [own = name_, get = detail::held(fmt::format("{:?}", name_), std::forward<X>(x))](
                 detail::Archive& to) { to.part(own, get(to)); };
  }

  /// For an optimizer that trains only `trained`, a part of the model.
  template <Checkpointable X, Model M>
  CheckpointPart(std::string name, X&& optimizer, M&& trained)
      : CheckpointPart(std::move(name), std::forward<X>(optimizer)) {
    value_ = [rest = std::move(value_),
              kept = std::tuple<M>(std::forward<M>(trained))](detail::Archive& to) {
      to.trained = detail::ModelView::of(std::get<0>(kept));
      rest(to);
    };
  }

  template <class X,
            class Rule = detail::PartMustBeModelMinimizerGeneratorOrNumber<std::remove_cvref_t<X>>>
    requires(!Checkpointable<X>)
  CheckpointPart(std::string, X&&) = delete;

  /// The prefix of this part's tensors in the file, such as "adam" in "adam/step_count".
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  friend struct detail::Access;
  std::string name_;
  detail::Archiver value_;
};

/// All that a training run needs to go on: a model, the named parts, and the default generator. It
/// refers to them, so one made at the start serves every `save` and `load`.
///
///     const io::Checkpoint run(model, {{"adam", adam}, {"position", position}});
class Checkpoint {
 public:
  template <Model M>
  explicit Checkpoint(M&& model, std::vector<CheckpointPart> parts = {}) {
    std::set<std::string> names{"default_generator"};
    for (const CheckpointPart& part : parts) {
      const std::string& name = part.name();
      if (!name.empty() && name.find('/') == std::string::npos && names.insert(name).second) {
        continue;
      }
      detail::fail<ValueError>(
          "Checkpoint: the name {:?} is empty, has a slash or is already taken", name);
    }
    value_ = [get = detail::held("the model", std::forward<M>(model)),
              parts = std::move(parts)](detail::Archive& to) {
      const auto view = detail::ModelView::of(get(to));
      to.model(view);
      for (const CheckpointPart& part : parts) {
        to.trained = view;
        detail::Access::value(part)(to);
      }
    };
  }

 private:
  friend struct detail::Access;
  detail::Archiver value_;
};

}  // namespace io

namespace detail {

template <class X>
struct SaveFlaw : std::conditional_t<is_among<X, io::Checkpoint, io::NamedTensors>,
                                     std::type_identity<void>, ModelFlaw<X>> {};

template <class X>
struct LoadFlaw
    : std::conditional_t<std::is_same_v<std::remove_cvref_t<X>, io::Checkpoint>,
                         std::type_identity<void>,
                         FirstOf<typename ModelFlaw<X>::type,
                                 Unless<is_writable<X>, ModelMustNotBeConstOrTemporary<X>>>> {};

/// What the entry points take for a `Checkpoint`, `NamedTensors` or a model.
template <class X>
auto type_erased(X& x) {
  if constexpr (std::is_same_v<std::remove_cv_t<X>, io::Checkpoint>) {
    return &Access::value(x);
  } else if constexpr (std::is_same_v<std::remove_cv_t<X>, io::NamedTensors>) {
    return &x;
  } else {
    return ModelView::of(x);
  }
}

}  // namespace detail

namespace io {

/// Writes a model, a `Checkpoint` or `NamedTensors` as safetensors, each tensor under its field's
/// path. The file is replaced whole and is on the disk, or else it stays as it was.
template <class X = NamedTensors, class Rule = typename detail::SaveFlaw<X>::type>
  requires detail::NoneBroken<Rule>
void save(const std::filesystem::path& path, const X& x, const SaveOptions& options = {}) {
  detail::save_checkpoint(path, detail::type_erased(x), options);
}

/// The bytes that `save` would write.
template <class X = NamedTensors, class Rule = typename detail::SaveFlaw<X>::type>
  requires detail::NoneBroken<Rule>
std::vector<std::byte> to_safetensors(const X& x, const SaveOptions& options = {}) {
  return detail::checkpoint_bytes(detail::type_erased(x), options);
}

/// Loads a model or a `Checkpoint`, or throws and changes nothing. One `FormatError` lists every
/// tensor that is missing, unused, or of another dtype or shape. A model alone takes just the
/// weights from the file of a `Checkpoint`. The source is a safetensors file, a file of
/// `torch.save`, an index of shards of either, a folder that holds one of those under Hugging
/// Face's name, or a GGUF file.
template <class X, class Rule = typename detail::LoadFlaw<X>::type>
  requires detail::NoneBroken<Rule>
LoadReport load(const Source& source, X&& x, const LoadOptions& options = {}) {
  return detail::load_checkpoint(source, detail::type_erased(x), options);
}

/// `M(arguments...)` with the weights of a file, as `load` takes it. The layers draw no first
/// values, but for those that the file leaves or the constructor reads. Tensors that need no
/// conversion are mapped, unless `.map = false`.
template <class M, class... Arguments, class Rule = typename detail::ModelFlaw<M>::type>
  requires detail::NoneBroken<Rule> && std::constructible_from<M, Arguments...> &&
           std::move_constructible<M>
[[nodiscard]] M load_new(const Source& source, const LoadOptions& options = {},
                         Arguments&&... arguments) {
  std::optional<M> model;
  const auto construct = [&] {
    const detail::PostponedDraws postponed;
    return detail::ModelView::of(model.emplace(std::forward<Arguments>(arguments)...));
  };
  detail::load_new_model(source, construct, options);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has been constructed
  return std::move(*model);
}

}  // namespace io
}  // namespace tfdsl
