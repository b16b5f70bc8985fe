// A conversation with a published Llama, such as SmolLM2.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/peft.hpp>
#include <utility>
#include <vector>

#include "chat_format.hpp"
#include "device.hpp"
#include "gguf_tokenizer.hpp"
#include "models/llama_gguf.hpp"
#include "terminal.hpp"
#include "weights_option.hpp"

using namespace llama;

namespace {

constexpr std::string_view usage = R"(usage: chat --model DIR|FILE [OPTION...]
Answers each line that you type, until Ctrl-D. DIR holds the files of
https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct, or of another Llama that speaks ChatML.
FILE is such a model in GGUF, whose weights keep their formats unless --weights is given.

  --prompt TEXT      answer only this
  --system TEXT      what the model is told first (default: SmolLM's own introduction)
  --adapter DIR      what `lora` or PEFT has saved
  --tokens N         the most in one answer (default: 512)
  --temperature X    0 takes the likeliest token each time (default: 0.3)
  --top-k N          choose among this many, or with 0 among all (default: 50)
  --top-p X          and among the fewest that hold this much probability (default: 0.9)
  --seed N           (default: 1)
)";

/// The conversation is as it was, and can go on.
struct BadQuestion : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Device>
class Conversation {
 public:
  Conversation(const Llama<Device>& model, const ChatFormat& format, const std::string& system)
      : model_(model),
        format_(format),
        memory_(model.memory(std::min<Index>(model.context, 2048))),
        unread_(format.turn("system", system)),
        introduction_(std::ssize(unread_)) {}

  /// Prints the answer as it comes, and gives the number of its tokens.
  Index answer(const std::string& question, const SamplingOptions& sampling, Index most) {
    const Ids asked = tokens_of(question);
    const Index room = model_.context - introduction_ - std::ssize(asked);
    if (room < 1) {
      throw BadQuestion(fmt::format("the question takes {} tokens, but the model reads {}",
                                    model_.context - room, model_.context));
    }
    most = std::min(most, room);
    if (memory_[0].steps() + std::ssize(unread_) + std::ssize(asked) + most > model_.context)
      forget();
    unread_ = unread_ + asked;

    text::DecodeStream stream(format_.tokenizer);
    Index count = 0;
    for (; count < most; ++count) {
      const auto token = static_cast<std::int32_t>(sample_tokens(read(), sampling).item());
      if (token == format_.end) break;
      unread_ = {token};
      fmt::print("{}", stream.push(token));
      std::fflush(stdout);
    }
    fmt::print("{}\n", stream.finish());
    std::fflush(stdout);
    unread_ = unread_ + format_.closing();
    return count;
  }

 private:
  [[nodiscard]] Ids tokens_of(const std::string& question) const try {
    return format_.turn("user", question) + format_.opening("assistant");
  } catch (const ValueError& error) {
    throw BadQuestion(error.what());
  }

  /// The logits after the unread tokens.
  auto read() { return model_.next(to<Device>(one_sequence(std::exchange(unread_, {}))), memory_); }

  void forget() {
    fmt::print(stderr, "(The context is full, so the model forgets what was said.)\n");
    for (auto& cache : memory_) cache.trim(introduction_);
    unread_.clear();
  }

  const Llama<Device>& model_;
  const ChatFormat& format_;
  typename Llama<Device>::Memory memory_;
  Ids unread_;
  Index introduction_;
};

template <class Device>
Llama<Device> from_folder(const std::filesystem::path& folder, const Arguments& arguments) {
  const std::string weights = weights_in(arguments);
  Llama<Device> model = load_llama<Device>(folder, weights);
  const auto adapter = arguments.text("--adapter");
  if (!adapter) return model;
  // Merging would turn packed weights into floats.
  const auto lora = io::load_peft(*adapter, model, {.rename = their_names()});
  return weights == "plain" ? lora.merged() : lora.adapted();
}

template <class Device>
Llama<Device> from_file(const std::filesystem::path& path, const Arguments& arguments) {
  if (arguments.has("--adapter"))
    throw std::invalid_argument(
        "--adapter needs the model's folder, since GGUF orders the queries differently");
  return load_gguf<Device>(
      path, arguments.has("--weights") ? std::optional(weights_in(arguments)) : std::nullopt);
}

template <class Device>
void run(const Arguments& arguments) {
  const SamplingOptions sampling{
      .temperature = arguments.number("--temperature", 0.3),
      .top_k = arguments.text("--top-k") == "0" ? 0 : arguments.count("--top-k", 50),
      .top_p = arguments.number("--top-p", 0.9)};
  const int most = arguments.count("--tokens", 512);
  const std::filesystem::path path = arguments.required("--model");
  const bool is_gguf = is_regular_file(path);
  const Llama<Device> model =
      is_gguf ? from_file<Device>(path, arguments) : from_folder<Device>(path, arguments);
  const ChatFormat format{is_gguf ? gguf_tokenizer::from(io::load_gguf_metadata(path))
                                  : text::Tokenizer(path)};
  set_seed(arguments.seed());

  Conversation conversation(model, format, arguments.text("--system").value_or(ChatFormat::system));
  const auto answer = [&](const std::string& question) {
    const auto start = std::chrono::steady_clock::now();
    const auto count = static_cast<double>(conversation.answer(question, sampling, most));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    fmt::print(stderr, "({} tokens{}, {:.1f} a second)\n", count,
               count == most ? ", cut by --tokens" : "", count / elapsed.count());
  };
  if (const auto prompt = arguments.text("--prompt")) return answer(*prompt);
  const auto ask = [](std::string& line) {
    if (terminal::is_interactive()) std::cout << "> " << std::flush;
    return static_cast<bool>(std::getline(std::cin >> std::ws, line));
  };
  for (std::string line; ask(line);) {
    try {
      answer(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    } catch (const BadQuestion& error) {
      fmt::print(stderr, "(That was not read: {}.)\n", error.what());
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv,
      {"--model DIR", "--prompt TEXT", "--system TEXT", "--adapter DIR", "--tokens N",
       "--temperature X", "--top-k N", "--top-p X", "--seed N", "--weights NAME", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}", usage, weights_usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
