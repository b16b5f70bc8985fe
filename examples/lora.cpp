// Fine-tunes a published Llama on a text file, by low-rank adapters.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/peft.hpp>
#include <tfdsl/io/text.hpp>
#include <tfdsl/text.hpp>

#include "device.hpp"
#include "models/llama.hpp"
#include "terminal.hpp"
#include "weights_option.hpp"

using namespace llama;

namespace {

constexpr std::string_view usage = R"(usage: lora FILE --model DIR --output DIR [OPTION...]
Teaches a model the text in FILE, and saves adapters that `chat --adapter` and PEFT load. The model's
DIR holds the files of https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct, or of another Llama.

  --steps N          (default: 60)
  --length N         the tokens of one piece of the text (default: 128)
  --batch N          the pieces of one step (default: 1)
  --rank N           (default: 8)
  --rate X           Adam's learning rate (default: 0.001)
  --encoding NAME    of FILE, such as windows-1252 (default: UTF-8)
  --seed N           (default: 1)
)";

/// `count` pieces of `length` tokens, from anywhere in the text.
Tensor<std::int32_t, Shape<batch, dynamic>> pieces_of(
    const Tensor<std::int32_t, Shape<dynamic>>& text, Index count, Index length) {
  const auto starts = random_integers<Index, Shape<batch, 1>>(text.size() - length + 1, count);
  return gather(text, starts + range<Index>(0, length));
}

template <class Device>
void run(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.required("--model");
  const std::filesystem::path output = arguments.required("--output");
  const int step_count = arguments.count("--steps", 60);
  const int count = arguments.count("--batch", 1, 1024);
  const int rank = arguments.count("--rank", 8, 1024);
  optim::Adam<float> adam{{.learning_rate = static_cast<float>(arguments.number("--rate", 1e-3))}};

  const std::string path = arguments.required("FILE");
  const std::string content =
      io::load_text(path, {.encoding = arguments.text("--encoding").value_or("UTF-8")});
  const auto text = constant<std::int32_t, Shape<dynamic>>(text::Tokenizer(folder).encode(content));
  if (text.size() < 2)
    throw std::runtime_error(fmt::format("{} has too little text to learn", path));

  set_seed(arguments.seed());
  nn::Lora model(load_llama<Device>(folder, weights_in(arguments)),
                 {.rank = rank, .alpha = 2.0 * rank});
  const auto length =
      std::min<Index>({arguments.count("--length", 128), model.base->context, text.size() - 1});
  std::filesystem::create_directories(output);  // Before the work, which a wrong path would waste.
  fmt::print("{} tokens; training {} numbers in {} adapters\n", text.size(), ravel(model).size(),
             model.adapters.size());

  for (int step = 1; step <= step_count; ++step) {
    const auto pieces = to<Device>(pieces_of(text, count, length + 1));
    const auto from = [&](Index first) {
      return with_dim<1, steps>(slice<1>(pieces, first, length));
    };
    const auto loss = [&](const nn::Lora<Llama<Device>>& m) {
      return cross_entropy(m(from(0)), from(1));
    };
    const std::string note = fmt::format("loss {:.3f}", minimize_with(adam, loss, model).item());
    if (!reduce_all(is_finite(ravel(model))).item())
      throw std::runtime_error("the training diverged, so nothing is saved; try a lower --rate");
    if (step == 1) fmt::print("at first: {}\n", note);
    terminal::progress("training", step, step_count, note);
  }
  io::save_peft(output, model, {.rename = their_names(), .task = "CAUSAL_LM"});
  fmt::print("saved to {}\n", output.string());
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv,
      {"FILE", "--model DIR", "--output DIR", "--steps N", "--length N", "--batch N", "--rank N",
       "--rate X", "--encoding NAME", "--seed N", "--weights NAME", "--device NAME"});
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
