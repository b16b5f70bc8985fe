// Goes on with a prompt, by a published GPT-2.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "device.hpp"
#include "gpt2_files.hpp"
#include "gpt2_tokenizer.hpp"

using namespace tfdsl;
using namespace gpt;

namespace {

constexpr std::string_view usage = R"(usage: gpt2 --model DIR --prompt TEXT [OPTION...]
Goes on with a text. DIR holds config.json, model.safetensors and tokenizer.json (or vocab.json and
merges.txt) from https://huggingface.co/distilbert/distilgpt2.

  --tokens N         the most to write (default: 50)
  --temperature X    0 takes the likeliest token each time (default: 0.8)
  --seed N           (default: 1)
)";

template <class Device>
void run(const Arguments& arguments) {
  const std::string prompt = arguments.required("--prompt");
  const int most = arguments.count("--tokens", 50);
  const auto temperature = static_cast<float>(arguments.number("--temperature", 0.8));
  const text::Tokenizer tokenizer = load_tokenizer(arguments.required("--model"));
  const auto ids = tokenizer.encode(prompt.empty() ? end_of_text : prompt, {.allow_special = true});
  const auto model = load_gpt2<Device>(arguments.required("--model"));
  if (std::ssize(ids) > model.context()) {
    throw std::runtime_error(fmt::format("the prompt has {} tokens, but the model reads {}",
                                         ids.size(), model.context()));
  }

  set_seed(arguments.seed());
  Writer writer(model, std::vector<std::int64_t>(ids.begin(), ids.end()));
  text::DecodeStream stream(tokenizer);
  fmt::print("{}", prompt);
  const auto start = std::chrono::steady_clock::now();
  int count = 0;
  for (; count < most; ++count) {
    const auto id = static_cast<std::int32_t>(writer.write(temperature));
    if (id == tokenizer.find(end_of_text)) break;
    fmt::print("{}", stream.push(id));
    std::fflush(stdout);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{}\n", stream.finish());
  std::fflush(stdout);
  fmt::print(stderr, "{} tokens, {:.1f} a second\n", count, count / elapsed.count());
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--model DIR", "--prompt TEXT", "--tokens N", "--temperature X",
                             "--seed N", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
