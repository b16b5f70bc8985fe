// Writes down what is said in a sound file, by a published Whisper.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/audio.hpp>
#include <tfdsl/text.hpp>
#include <vector>

#include "device.hpp"
#include "models/whisper.hpp"
#include "models/whisper_writer.hpp"
#include "weights_option.hpp"

using namespace whisper;

namespace {

constexpr std::string_view usage = R"(usage: transcribe FILE --model DIR [OPTION...]
Prints the speech in a WAV or FLAC file of any length, a line for each half minute. DIR holds the
files of https://huggingface.co/openai/whisper-tiny, or of another Whisper.

  --language CODE    such as en or de (default: what the model hears first)
  --translate        into English
)";

/// Whisper mishears a very quiet recording, so that is raised to a tenth of full scale.
Wave audible(const Wave& wave) {
  const float peak = wave.size() > 0 ? reduce_max(abs(wave)).item() : 0;
  return peak > 1e-6F && peak < 0.1F ? wave * (0.1F / peak) : wave;
}

/// How much of `wave` to take next: all that fits, or else up to the quietest fifth of a second in
/// its last third, so that no word is cut.
Index next_cut(const Wave& wave, Index first, Index most) {
  if (wave.size() - first <= most) return wave.size() - first;
  const Index pause = std::min<Index>(sample_rate / 5, most / 3);
  const Index start = most - most / 3;
  const auto energy = cumsum(square(cast<double>(slice<0>(wave, first + start, most / 3))));
  const Index places = energy.size() - pause;
  if (places < 1) return most;
  return start + argmin(slice<0>(energy, pause, places) - slice<0>(energy, 0, places)).item() +
         pause / 2;
}

template <class Device>
void run(const Arguments& arguments) {
  const Wave wave = audible(audio::load_mono(arguments.required("FILE"), sample_rate));
  const std::filesystem::path folder = arguments.required("--model");
  const Whisper model = load_whisper<Device>(folder, weights_in(arguments));
  const text::Tokenizer tokenizer(folder);
  Writer writer(model, Config(folder / "generation_config.json"), arguments.text("--language"),
                arguments.has("--translate") ? "translate" : "transcribe");

  bool has_speech = false;
  for (Index first = 0, count = 0; first < wave.size(); first += count) {
    count = next_cut(wave, first, model.encoder.samples());
    const Wave piece = slice<0>(wave, first, count);
    if (reduce_all(piece == 0).item()) continue;
    const std::string line = tokenizer.decode(writer.write(piece));
    if (line.empty()) continue;
    has_speech = true;
    fmt::print("{}\n", line.substr(line.starts_with(' ') ? 1 : 0));
    std::fflush(stdout);
  }
  if (!has_speech) fmt::print(stderr, "No speech was heard.\n");
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv,
      {"FILE", "--model DIR", "--language CODE", "--translate", "--weights NAME", "--device NAME"});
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
