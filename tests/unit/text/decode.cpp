#include "samples.hpp"

namespace {

std::vector<std::string> streamed(const text::Tokenizer& tokenizer, const Ids& ids) {
  text::DecodeStream stream(tokenizer);
  std::vector<std::string> parts;
  for (const std::int32_t id : ids) parts.push_back(stream.push(id));
  parts.push_back(stream.finish());
  return parts;
}

}  // namespace

TEST_CASE("each decoder gives the text back") {
  const auto back = [](const char* name, const char* line, bool skips = true) {
    const auto tokenizer = sample(name);
    return tokenizer.decode(tokenizer.encode(line, {.allow_special = true}),
                            {.skip_special = skips});
  };
  CHECK(back("bpe", " ab €1<t><|end|>") == " ab €1<t>");
  CHECK(back("bpe", "a<|end|>", false) == "a<|end|>");
  CHECK(back("word_piece", "The cats sat .") == "the cats sat.");
  CHECK(back("word_piece", "cats", false) == "[CLS] cats [SEP]");
  CHECK(back("unigram", "ab abc") == "ab abc");
  CHECK(back("byte_fallback", " a é") == " a é");
  CHECK_FAILS(ValueError, "decode: no token has the id 19", sample("bpe").decode(Ids{19}));
}

TEST_CASE("a stream holds back half a character, and replaces one that is never completed") {
  using Parts = std::vector<std::string>;
  // 8, 9 and 10 are the bytes of the euro sign.
  CHECK(streamed(sample("bpe"), {0, 8, 9, 16, 10}) == Parts{"a", "", "", "", "€", ""});
  CHECK(streamed(sample("bpe"), {8, 9, 0, 10, 8}) ==
        Parts{"", "", "\uFFFDa", "\uFFFD", "", "\uFFFD"});
  CHECK(streamed(sample("byte_fallback"), {5, 1, 2, 5, 2, 2}) ==
        Parts{"a", "", "", "é a", "", "", "\uFFFD\uFFFD"});
}

TEST_CASE("a stream outlives its tokenizer, and starts anew after finish") {
  text::DecodeStream stream(sample("unigram"));
  CHECK(stream.push(6) == "ab");
  CHECK_FAILS(ValueError, "the id 99", stream.push(99));
  CHECK(stream.push(6) == " ab");
  CHECK(stream.finish().empty());
  CHECK(stream.push(6) == "ab");
}
