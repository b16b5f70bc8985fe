#include <fstream>

#include "samples.hpp"
#include "system/manual/surroundings.hpp"

TEST_CASE("a tokenizer is read from its file or its folder, however it was saved") {
  const manual::InScratchFolder scratch;
  CHECK_FAILS(FileError, "Tokenizer: ./tokenizer.json: cannot open it", text::Tokenizer("."));
  std::string json = "\uFEFF";
  for (const char letter : sample_file("bpe"))
    json += letter == '\n' ? "\r\n" : std::string{letter};
  std::ofstream("tokenizer.json", std::ios::binary) << json;
  CHECK(text::Tokenizer(".").encode(" ab") == Ids{13});
  CHECK(text::Tokenizer("tokenizer.json").encode(" ab") == Ids{13});
}

TEST_CASE("what is not supported is refused by name") {
  const auto check = [](const char* name, const char* before, const char* after,
                        const char* cause) {
    CHECK_FAILS(FormatError, cause, changed(name, before, after));
  };
  check("bpe", "BPE", "WordLevel", R"(sample: model.type is "WordLevel", which is not supported)");
  check("bpe", "Digits", "UnicodeScripts",
        R"(pre_tokenizer.pretokenizers[0].type is "UnicodeScripts")");
  check("bpe", R"("dropout": null)", R"("dropout": 0.1)", "model.dropout is not supported");
  check("bpe", R"("dropout": null)", R"("end_of_word_suffix": "</w>")", R"(suffix is "</w>")");
  check("bpe", R"("dropout")", R"("novelty")", "model.novelty is not supported");
  check("bpe", "1.0", "2.0", R"(version is "2.0")");
  check("word_piece", "BertNormalizer", "Nmt", R"(normalizer.type is "Nmt")");
  check("word_piece", "BertProcessing", "Other", R"(post_processor.type is "Other")");
  check("word_piece", "WordPiece", "CTC", R"(decoder.type is "CTC")");
  check("unigram", "always", "first", "prepend_scheme is \"first\" after another step");
  check("byte_fallback", "Fuse", "ByteLevel", "is ByteLevel after ByteFallback");
  for (const std::string piece : {"(?m", "{1,2}+", "{,2}"})
    check("unigram", " {2,}", (" " + piece).c_str(), ("has " + piece + ", which is not").c_str());
  check("unigram", " {2,}", R"(\\w)", R"(has \w, which is not)");
  check("unigram", " {2,}", "[[:alpha:]]", "has [, which is not");
  check("unigram", " {2,}", "(a", "is not a regular expression: missing closing parenthesis");
}

TEST_CASE("a damaged tokenizer is refused with the place and the cause") {
  const auto check = [](const char* name, const char* before, const char* after,
                        const char* cause) {
    CHECK_FAILS(FormatError, cause, changed(name, before, after));
  };
  check("bpe", "a b", "a x", R"(model.merges[1] needs "x", which is not in the vocabulary)");
  check("bpe", "a b", "ab", "model.merges[1] must be two tokens");
  check("bpe", R"("b": 1)", R"("b": 0)", R"(model.vocab.b has the id 0, as "a" does)");
  check("bpe", R"("b": 1)", R"("a": 1)", R"(model.vocab has "a" twice)");
  check("bpe", R"("b": 1)", R"("b": -1)", "must be an integer");
  check("bpe", "17", "20", R"(gives "<t>" the id 20, but by the vocabulary it has 17)");
  check("unigram", "[1]", "[99]", "ids[0] is 99, which is the id of no token");
  check("unigram", R"(charsmap": ")", R"(charsmap": "////)", "charsmap is cut short or damaged");
  CHECK_FAILS(FormatError, "it has no \"model\"", tokenizer_of("{}"));
  CHECK_FAILS(FormatError, "it must be an object", tokenizer_of("[]"));
  const std::string json = sample_file("word_piece");
  for (std::size_t size = 0; size + 2 < json.size(); size += 7)
    CHECK_FAILS(FormatError, "Tokenizer: sample: ", tokenizer_of(json.substr(0, size)));
}

TEST_CASE("a tokenizer past a limit is refused") {
  const std::string json = sample_file("bpe");
  CHECK_FAILS(FormatError, "100 bytes (Limits::max_bytes)", tokenizer_of(json, {.max_bytes = 100}));
  CHECK_FAILS(FormatError, "50 values (Limits::max_values)",
              tokenizer_of(json, {.max_values = 50}));
  CHECK_FAILS(FormatError, "18 tokens (Limits::max_tokens)",
              tokenizer_of(json, {.max_tokens = 18}));
  CHECK_FAILS(FormatError, "Limits::max_tokens", changed("bpe", "15", "2000000000"));
  CHECK_FAILS(FormatError, "nests more than 32", tokenizer_of(std::string(100'000, '[')));
  CHECK_FAILS(FormatError, "over 4096 bytes", changed("bpe", "Ĥ", std::string(5000, 'x')));
  CHECK_FAILS(ValueError, "gave up on the text",
              changed("unigram", " {2,}", R"((b+b+)+[xy])").encode(std::string(60, 'b')));
}
