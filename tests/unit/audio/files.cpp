#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <tfdsl/audio.hpp>

#include "support/test.hpp"
#include "system/manual/surroundings.hpp"

namespace {

using detail::packed;

/// 300 frames of `100 * i` and `-50 * i` in 16 bits, as Python's `wave` and `flac` wrote them.
std::string sample_bytes(const std::string& name) {
  const auto path = std::filesystem::path(TESTS_FOLDER) / "unit/audio/files" / name;
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

std::string wav(int code, int channels, int bits, const std::string& data, int rate = 8000) {
  const auto half = [](int value) { return static_cast<std::uint16_t>(value); };
  const int frame = channels * bits / 8;
  const auto size = static_cast<std::uint32_t>(data.size());
  return "RIFF" + packed(36 + size) + "WAVEfmt " +
         packed(16, half(code), half(channels), rate, rate * frame, half(frame), half(bits)) +
         "data" + packed(size) + data;
}

std::string with_lengths(std::string bytes, std::uint32_t whole, std::uint32_t data) {
  return bytes.replace(4, 4, packed(whole)).replace(40, 4, packed(data));
}

audio::Sound sound_of(const std::string& bytes, const audio::Limits& limits = {}) {
  return audio::load(io::Source::from_memory(bytes, "sample"), limits);
}

void check_ramps(const std::string& bytes) {
  const audio::Sound sound = sound_of(bytes);
  std::vector<double> expected;
  for (int i = 0; i < 300; ++i)
    expected.insert(expected.end(), {100 * i / 32768.0, -50 * i / 32768.0});
  CHECK(sound.rate == 22050);
  CHECK(sound.samples.dim(1) == 2);
  check_close(sound.samples, expected, 0);
}

}  // namespace

TEST_CASE("WAV and FLAC give the same samples, also with tags") {
  for (const char* name : {"ramps.wav", "ramps.flac", "piped.flac"})
    check_ramps(sample_bytes(name));
  check_ramps(sample_bytes("ramps.wav") + "LIST" + packed(4) + "INFO");
  check_ramps(std::string("ID3\4\0\0\0\0\0\2..", 12) + sample_bytes("ramps.flac"));
}

TEST_CASE("each depth has full scale at 1") {
  const auto check = [](int code, int bits, const std::string& data) {
    check_close(sound_of(wav(code, 1, bits, data)).samples, {-1, 0.5}, 0);
  };
  check(1, 8, {0, '\xC0'});
  check(1, 16, {0, '\x80', 0, 0x40});
  check(1, 24, {0, 0, '\x80', 0, 0, 0x40});
  check(1, 32, packed(INT32_MIN, 1 << 30));
  check(3, 32, packed(-1.F, 0.5F));
  check(3, 64, packed(-1.0, 0.5));
  CHECK(sound_of(wav(1, 6, 16, "")).samples.dims() == std::array<Index, 2>{0, 6});
}

TEST_CASE("a WAV file that was written to a pipe is read to its end") {
  for (const std::uint32_t length : {0x7FFF'F000U, 0x8000'0000U, 0xFFFF'FFFFU, 0U}) {
    check_ramps(with_lengths(sample_bytes("ramps.wav"), length, length));
    check_ramps(with_lengths(sample_bytes("ramps.wav"), length + 36, length));
  }
}

TEST_CASE("a file that is cut, that lies or that holds no sound is refused with the cause") {
  const std::string ramps = sample_bytes("ramps.wav");
  CHECK_FAILS(
      FormatError,
      "audio::load: sample: it is truncated: its header gives 1200 bytes of samples, but 56",
      sound_of(ramps.substr(0, 100)));
  CHECK_FAILS(FormatError, "gives 400 bytes of samples, but 1200",
              sound_of(with_lengths(ramps, 436, 400)));
  CHECK_FAILS(FormatError, "not a WAV or FLAC file: it is empty", sound_of(""));
  CHECK_FAILS(FormatError, "it begins with 3c 68 74 6d", sound_of("<html>"));
  CHECK_FAILS(FormatError, "it is Ogg", sound_of("OggS"));
  CHECK_FAILS(FormatError, "Channel count is zero", sound_of(wav(1, 0, 16, "")));
  CHECK_FAILS(FormatError, "frame 1 is not finite", sound_of(wav(3, 1, 32, packed(0.F, inf))));
  CHECK_FAILS(FileError, "cannot open it", audio::load("no such file.wav"));
  for (const char* name : {"ramps.wav", "ramps.flac"}) {
    const std::string bytes = sample_bytes(name);
    for (std::size_t size = 0; size < bytes.size(); ++size)
      CHECK_FAILS(FormatError, "audio::load: sample: ", sound_of(bytes.substr(0, size)));
  }
  std::string flac = sample_bytes("ramps.flac");
  flac[flac.size() - 30] ^= 1;
  CHECK_FAILS(FormatError, "truncated or damaged", sound_of(flac));
}

TEST_CASE("a sound past a limit is refused") {
  CHECK_FAILS(FormatError, "Limits::max_bytes",
              sound_of(sample_bytes("ramps.wav"), {.max_bytes = 99}));
  for (const char* name : {"ramps.wav", "ramps.flac", "piped.flac"})
    CHECK_FAILS(FormatError, "599 samples", sound_of(sample_bytes(name), {.max_samples = 599}));
  const std::string slow = wav(1, 1, 8, "ab", 100);
  CHECK_FAILS(FormatError, "Hz and 2 differ by more than 256",
              audio::load_mono(io::Source::from_memory(wav(3, 1, 32, packed(0.F))), 2));
  CHECK_FAILS(FormatError, "at 16000 Hz it is past the limit",
              audio::load_mono(io::Source::from_memory(slow), 16000, {.max_samples = 99}));
}

TEST_CASE("load_mono takes the mean of the channels") {
  const std::string bytes = wav(3, 3, 32, packed(1.F, 0.5F, 0.F, -1.F, 0.F, 0.25F));
  check_close(audio::load_mono(io::Source::from_memory(bytes), 8000), {0.5, -0.25}, 0);
}

TEST_CASE("a saved sound is rounded and clipped, and else reads back the same") {
  const manual::InScratchFolder scratch;
  const auto samples =
      constant<float, Shape<dynamic, 2>>({0.5F, -1.F, 2.F, -2.F, 0x3p-17F, -0x1p-17F});
  audio::Sound sound;
  sound.samples = samples;
  sound.rate = 44100;
  for (const char* name : {"a.wav", "a.flac"}) {
    audio::save(name, sound);
    check_close(audio::load(name).samples, {0.5, -1, 1 - 0x1p-15, -1, 0x1p-15, 0}, 0);
    audio::save(name, sound, {.encoding = audio::Encoding::int24});
    check_close(audio::load(name).samples, {0.5, -1, 1 - 0x1p-23, -1, 0x3p-17, -0x1p-17}, 0);
    CHECK(audio::load(name).rate == 44100);
    audio::save(name, {zeros<float, Shape<dynamic, dynamic>>(0, 2), 8000});
    CHECK(audio::load(name).samples.dims() == std::array<Index, 2>{0, 2});
  }
  audio::save("a", sound, {.encoding = audio::Encoding::float32, .format = audio::Format::wav});
  check_close(audio::load("a").samples, doubles(samples), 0);
}

TEST_CASE("a save that is refused leaves the old file") {
  const manual::InScratchFolder scratch;
  const auto ones_by = [](Index channels) {
    return ones<float, Shape<dynamic, dynamic>>(3, channels);
  };
  audio::save("a.flac", {ones_by(1), 8000});
  CHECK_FAILS(ValueError, "1 to 8 channels, not [3, 9]", audio::save("a.flac", {ones_by(9), 8000}));
  CHECK_FAILS(ValueError, "rate must be positive", audio::save("a.flac", {ones_by(2), 0}));
  CHECK_FAILS(ValueError, "sample rate", audio::save("a.flac", {ones_by(2), 2'000'000}));
  CHECK_FAILS(ValueError, "frame 0 is not finite", audio::save("a.flac", {ones_by(2) * inf, 8000}));
  CHECK_FAILS(ValueError, "FLAC cannot hold float32",
              audio::save("a.flac", {ones_by(2), 8000}, {.encoding = audio::Encoding::float32}));
  CHECK_FAILS(ValueError, "must end in .wav or .flac", audio::save("a.mp3", {ones_by(2), 8000}));
  CHECK(audio::load("a.flac").samples.dim(1) == 1);
}

TEST_CASE("the manual's sound is resampled and saved") {
  const manual::InScratchFolder scratch;
  std::ofstream("speech.wav", std::ios::binary) << sample_bytes("ramps.wav");
  // [audio-files]
  const audio::Sound sound = audio::load("speech.wav");
  audio::save("speech.flac", audio::resample(sound, 44100));
  const Tensor<float, Shape<dynamic>> mono = audio::load_mono("speech.flac", 16000);
  // [/audio-files]
  CHECK(mono.size() == 218);
}
