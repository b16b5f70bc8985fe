// For scripts/fuzz: a sound file is read and resampled, or refused.

#include <cstddef>
#include <tfdsl/audio.hpp>

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace tfdsl;
  static_cast<void>(
      audio::load_mono(io::Source::from_memory({data, size}), 16000, {.max_samples = 1U << 16U}));
  return 0;
} catch (const tfdsl::FormatError&) {
  return 0;
}
