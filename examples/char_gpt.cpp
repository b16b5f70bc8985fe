// Trains a small GPT to go on with a text, a character at a time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/text.hpp>
#include <vector>

#include "device.hpp"
#include "journal.hpp"
#include "models/gpt.hpp"
#include "terminal.hpp"

using namespace tfdsl;
using namespace gpt;

namespace {

constexpr std::string_view usage = R"(usage: char_gpt FILE [OPTION...]
Trains a transformer on a text file, tests it on the last tenth, and writes in its manner.

  --steps N          batches of 16 passages of 64 characters (default: 1000)
  --width N          a multiple of 4 (default: 128)
  --layers N         (default: 4)
  --length N         characters to write (default: 500)
  --encoding NAME    such as windows-1252 (default: UTF-8, or UTF-16 with a mark)
)";

constexpr Index context = 64;
template <class Device>
using Text = Tensor<std::int64_t, Shape<dynamic>, Device>;

struct Corpus {
  std::vector<std::string> alphabet;
  std::vector<std::int64_t> ids;
  /// A hash of the alphabet.
  std::uint64_t signature = 0;

  explicit Corpus(std::string_view utf8) {
    std::map<std::string_view, std::int64_t> known;
    while (!utf8.empty()) {
      std::size_t size = 1;
      while (size < utf8.size() && (utf8[size] & 0xC0) == 0x80) ++size;
      const auto [entry, is_new] = known.try_emplace(utf8.substr(0, size), known.size());
      if (is_new) alphabet.emplace_back(entry->first);
      ids.push_back(entry->second);
      utf8.remove_prefix(size);
    }
    for (const char byte : fmt::format("{}", fmt::join(alphabet, "")))
      signature = signature * 257 + static_cast<unsigned char>(byte);
  }
};

/// In nats a character, on 16 passages that `generator` picks.
template <class Device>
auto loss_on(const GptOn<Device>& model, const Text<Device>& text, Generator generator, Mode mode) {
  const auto starts =
      random_integers<std::int64_t, Shape<batch, 1>, Device>(generator, text.size() - context, 16);
  const auto places =
      starts + with_shape<Shape<1, steps>>(expand_dims<0>(range<std::int64_t, Device>(0, context)));
  return cross_entropy(model(gather(text, places), mode), gather(text, places + 1));
}

template <class Device>
float held_out_loss(const GptOn<Device>& model, const Text<Device>& text) {
  constexpr int batches = 10;
  float total = 0;
  for (int i = 0; i < batches; ++i)
    total += loss_on(model, text, Generator(7).fold_in(i), Mode::evaluation).item();
  return total / batches;
}

template <class Device>
void train(GptOn<Device>& model, const Corpus& corpus, const Text<Device>& text,
           const Text<Device>& held_out, const Arguments& arguments) {
  const int count = arguments.count("--steps", 1000);
  optim::AdamW<float> adam{{.learning_rate = 2e-3F}};
  adam.schedule = optim::schedules::warm_up(count / 20, optim::schedules::cosine(count, 0.1));
  const auto clipped = [&](GptOn<Device>& m, const GptOn<Device>& gradients) {
    adam(m, optim::clip_by_global_norm(gradients, 1.0));
  };
  std::int64_t step = 0;
  std::uint64_t alphabet = corpus.signature;
  const Journal journal(
      arguments, io::Checkpoint(model, {{"adam", adam}, {"step", step}, {"alphabet", alphabet}}),
      step);
  if (alphabet != corpus.signature) {
    throw std::runtime_error(
        "the checkpoint is of a text with other characters, or in which they first appear in "
        "another order");
  }

  device::Graph<Device> graph;
  while (step < count) {
    const std::int64_t stop = std::min<std::int64_t>(step + 100, count);
    const std::string label = fmt::format("step {:5}/{}", stop, count);
    float value = 0;
    for (; step < stop; ++step) {
      const auto loss = [&](const GptOn<Device>& m) {
        return loss_on(m, text, Generator(42).fold_in(step), Mode::training);
      };
      value = graph([&] { return minimize_with(clipped, loss, model); }).item();
      terminal::progress(label, step % 100, 100, fmt::format("loss {:.3f}", value));
      if (journal.log) journal.log->scalar("loss", value, step + 1);
    }
    const float unseen = held_out_loss(model, held_out);
    terminal::progress(label, 1, 1, fmt::format("loss {:.3f}, held out {:.3f}", value, unseen));
    if (journal.log) journal.log->scalar("held-out loss", unseen, step);
    journal.save();
  }
}

template <class Device>
void run(const Arguments& arguments) {
  const std::string path = arguments.required("FILE");
  const int length = arguments.count("--length", 500);
  check_apart({path, arguments.text("--checkpoint")});
  const Corpus corpus(
      io::load_text(path, {.encoding = arguments.text("--encoding").value_or("UTF-8")}));
  const auto all = to<Device>(constant<std::int64_t, Shape<dynamic>>(corpus.ids));
  const Index tenth = all.size() / 10;
  if (tenth <= context) {
    throw std::runtime_error(
        fmt::format("{} has {} characters, but needs {}", path, all.size(), 10 * (context + 1)));
  }
  const auto held_out = slice<0>(all, all.size() - tenth, tenth);

  set_seed(42);
  GptOn<Device> model({.vocabulary = std::ssize(corpus.alphabet),
                       .context = context,
                       .width = arguments.count("--width", 128, 2048),
                       .heads = 4,
                       .layers = arguments.count("--layers", 4, 48)});
  fmt::print("{} characters of {} kinds; {} parameters\n", all.size(), corpus.alphabet.size(),
             parameter_count(model));
  train(model, corpus, slice<0>(all, 0, all.size() - tenth), held_out, arguments);

  Writer writer(model, {corpus.ids.front()});
  fmt::print("\n{}", corpus.alphabet.front());
  for (int i = 1; i < length; ++i)
    fmt::print("{}", corpus.alphabet.at(static_cast<std::size_t>(writer.write(0.8F))));
  fmt::print("\n\nheld-out loss: {:.4f} nats a character\n", held_out_loss(model, held_out));
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv,
      {"FILE", "--steps N", "--width N", "--layers N", "--length N", "--encoding NAME",
       "--precision NAME", "--logdir DIR", "--checkpoint FILE", "--resume", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}{}", usage, Journal::usage, device::precision_usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
