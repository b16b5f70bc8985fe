#pragma once

// Whisper's likeliest tokens, by the marks and rules of its generation_config.json.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "whisper.hpp"

namespace whisper {

template <class Device>
class Writer {
 public:
  /// `language` is a code such as "en". If there is none, the first clear speech decides.
  Writer(const Whisper<Device>& model, const Config& rules,
         const std::optional<std::string>& language, const std::string& task)
      : model_(model),
        start_(id_in(rules, "decoder_start_token_id")),
        end_(id_in(rules, "eos_token_id")),
        order_{id_in(rules, "no_timestamps_token_id")},
        barred_(barring(rules.get("suppress_tokens", std::vector<Index>()))),
        barred_at_first_(barred_ +
                         barring(rules.get("begin_suppress_tokens", std::vector<Index>()))) {
    if (!rules.get("is_multilingual", true)) {
      if (language.value_or("en") != "en") rules.refuse("the model knows only English");
      return;
    }
    order_.insert(order_.begin(), id_in(rules.object("task_to_id"), task));
    const io::JsonObject known = rules.object("lang_to_id");
    for (const auto& [mark, id] : known.members()) {
      if (!language || mark == "<|" + *language + "|>") languages_.push_back(id_in(known, mark));
    }
    if (languages_.empty())
      rules.refuse(fmt::format("it has no language {:?}", language.value_or("")));
  }

  /// The tokens of the text in one piece of sound. There are none if it seems to have no speech.
  std::vector<std::int32_t> write(const Wave& wave) {
    auto memory = model_.decoder.memory(model_.encoder(model_.encoder.spectrogram(wave)));
    const auto after = [&](const std::vector<std::int32_t>& ids) {
      return to<Cpu>(model_.decoder.next(to<Device>(one_sequence(ids)), memory))[0];
    };
    const auto opening = after({start_});
    // The mark for no speech precedes that for no timestamps. The bound is OpenAI's.
    if (softmax(opening).at(order_.back() - 1) > 0.6F) return {};
    std::vector<std::int32_t> unread = order_;
    if (!languages_.empty()) {
      const auto marks = constant<std::int32_t, Shape<dynamic>>(languages_);
      const auto chances = softmax(gather(opening, marks));
      unread.insert(unread.begin(), marks.at(argmax(chances).item()));
      if (reduce_max(chances).item() > 0.9F) languages_ = {unread[0]};
    }
    std::vector<std::int32_t> text;
    while (memory.text[0].steps() + std::ssize(unread) < model_.decoder.context()) {
      const auto logits = after(unread) + (text.empty() ? barred_at_first_ : barred_);
      unread = {static_cast<std::int32_t>(argmax(logits).item())};
      if (unread[0] == end_) break;
      text.push_back(unread[0]);
    }
    return text;
  }

 private:
  using Logits = Tensor<float, Shape<vocabulary>>;

  static std::int32_t id_in(const io::JsonObject& object, const std::string& name) {
    return static_cast<std::int32_t>(object.get<Index>(name));
  }

  /// Minus infinity at those tokens, and elsewhere 0.
  [[nodiscard]] Logits barring(const std::vector<Index>& ids) const {
    Logits logits = zeros<float, Shape<vocabulary>>(model_.decoder.tokens.weight.dim(0));
    for (const Index id : ids)
      assign_slice(logits, id, fill<float, Shape<1>>(-std::numeric_limits<float>::infinity()));
    return logits;
  }

  const Whisper<Device>& model_;
  std::int32_t start_;
  std::int32_t end_;
  /// What follows the language: the task, and that no timestamps are wanted.
  std::vector<std::int32_t> order_;
  /// Those that the sound may be in. None for a model that knows only English.
  std::vector<std::int32_t> languages_;
  Logits barred_;
  Logits barred_at_first_;
};

}  // namespace whisper
