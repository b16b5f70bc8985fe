// Quantizes a published Llama into one file, which `chat` and llama.cpp run.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <string_view>

#include "arguments.hpp"
#include "gguf_tokenizer.hpp"
#include "models/llama_gguf.hpp"
#include "weights_option.hpp"

using namespace llama;

namespace {

constexpr std::string_view usage = R"(usage: to_gguf --model DIR --output FILE [OPTION...]
Writes a model and its tokenizer as a GGUF file. DIR holds the files of
https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct, or of another Llama with such a tokenizer.

)";

void run(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.required("--model");
  const std::filesystem::path output = arguments.required("--output");
  const Config config(folder / "config.json");
  const Sizes sizes = read_sizes(config);
  io::GgufMetadata metadata = describe(sizes);
  metadata.merge(gguf_tokenizer::describe(folder, static_cast<std::size_t>(sizes.vocabulary)));
  for (const std::string name : {"bos_token_id", "eos_token_id"}) {
    if (config.has(name))
      metadata["tokenizer.ggml." + name] = static_cast<std::uint32_t>(config.get<Index>(name));
  }

  const Llama model = packed_as(weights_in(arguments), with_adjacent_pairs(load_llama(folder)));
  io::save_gguf(output, model, {.rename = gguf_names(), .metadata = metadata});
  fmt::print("wrote {} ({:.1f} MB)\n", output.string(),
             static_cast<double>(file_size(output)) / 1e6);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--model DIR", "--output FILE", "--weights NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, weights_usage);
    return 0;
  }
  run(arguments);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
