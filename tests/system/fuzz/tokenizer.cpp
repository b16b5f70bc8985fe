// For scripts/fuzz: a tokenizer.json that is read must encode and decode, or say why not.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/text.hpp>
#include <tfdsl/text/pipeline/characters.hpp>

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace tfdsl;
  const text::Tokenizer tokenizer(io::Source::from_memory({data, size}), {.max_tokens = 1 << 12});
  constexpr std::string_view line = " Abc  cats, 111 ﬁe\u0301\u0323 €猫 <t></s> [SEP]<|end|>\n";
  const text::EncodeOptions options{.allow_special = size % 2 == 0, .max_length = 60};
  const auto ids = tokenizer.encode_pair(line, line, options).ids;
  text::DecodeStream stream(tokenizer);
  for (const std::int32_t id : ids) {
    const std::string part = stream.push(id);
    if (detail::tokenizing::valid_size(part) < part.size())
      throw std::logic_error("a stream gave half a character");
  }
  stream.finish();
  return 0;
} catch (const tfdsl::Error&) {
  return 0;
}
