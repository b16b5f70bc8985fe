#include <ranges>

#include "samples.hpp"

TEST_CASE("BPE joins the earliest merge first, from the left, and within words") {
  const auto bpe = sample("bpe");
  CHECK(tokens_of(bpe, "abc ab aaa") == "a bc Ġab Ġ aa a");
  CHECK(tokens_of(bpe, "11€") == "1 1 â Ĥ ¬");
  CHECK(bpe.encode("").empty());
  CHECK(tokens_of(changed("bpe", R"("b c", "a b")", R"("a b", "b c")"), "abc") == "ab c");
}

TEST_CASE("a very long word has the tokens of its parts") {
  const auto bpe = sample("bpe");
  std::string word;
  Ids expected;
  for (int i = 0; i < 2000; ++i) {
    word += "aaabcabb";
    for (const char* token : {"aa", "a", "bc", "ab", "b"}) expected.push_back(bpe.id(token));
  }
  CHECK(bpe.encode(word) == expected);
}

TEST_CASE("BPE falls back on bytes, and then on one unknown token for a run") {
  const auto bpe = sample("byte_fallback");
  CHECK(tokens_of(bpe, "a e\u0301 xyz") == "▁a ▁ <0xC3> <0xA9> ▁ <unk>");
  CHECK(tokens_of(bpe, "１①1") == "▁ 11 1");
}

TEST_CASE("WordPiece takes the longest piece, after BERT's normalizer") {
  const auto bert = sample("word_piece");
  CHECK(tokens_of(bert, "The CAFÉS\u00A0s\u200Bat.猫猫") == "[CLS] the cafe ##s sat . 猫 猫 [SEP]");
  CHECK(tokens_of(bert, "catx catssssss catsssssss", {.add_special_tokens = false}) ==
        "[UNK] cat ##s ##s ##s ##s ##s ##s [UNK]");
}

TEST_CASE("Unigram takes the likeliest tokens, after SentencePiece's rules") {
  const auto unigram = sample("unigram");
  // ▁ab c has -7, and ▁ a bc has -5.5.
  CHECK(tokens_of(unigram, "abc   ab") == "▁ a bc ▁ab </s>");
  CHECK(tokens_of(unigram, "ﬁ Ae\u0301") == "▁ab ▁ab </s>");
  CHECK(tokens_of(unigram, "a日本b") == "▁ a <unk> b </s>");
}

TEST_CASE("text becomes a special token only if that is allowed") {
  CHECK(tokens_of(sample("bpe"), "a<|end|>", {.allow_special = true}) == "a <|end|>");
  CHECK(tokens_of(sample("bpe"), "a<|end|>") == "a < | | >");
  CHECK(tokens_of(sample("unigram"), "a</s>", {.allow_special = true}) == "▁ a </s> </s>");
  CHECK(tokens_of(sample("unigram"), "a</s>") == "▁ a < <unk> s > </s>");
  CHECK(tokens_of(changed("word_piece", R"(0, "content": "[UNK]")", R"(5, "content": "cat")"),
                  "Cat") == "[CLS] ca ##t [SEP]");
  CHECK(tokens_of(
            changed("bpe", R"("added_tokens": [)", R"("added_tokens": [{"id": 12, "content": "ab",
      "single_word": false, "lstrip": false, "rstrip": false, "normalized": false, "special": true},)"),
            " ab") == "Ġ a b");
}

TEST_CASE("an added token is the longest that fits, and follows its options") {
  CHECK(tokens_of(sample("bpe"), "a<t>> <t>") == "a <t>> Ġ <t>");
  const auto with = [](const std::string& option, std::string_view line) {
    const auto bpe = changed("bpe", option + "\": false", option + "\": true");
    return tokens_of(bpe, line, {.allow_special = true});
  };
  CHECK(with("lstrip", "a \u3000<|end|> b") == "a <|end|> Ġ b");
  CHECK(with("rstrip", "a <|end|>  b") == "a Ġ <|end|> b");
  CHECK(with("single_word", "é<|end|> <|end|>") == "< | | > Ġ <|end|>");
  const auto bert = changed("word_piece", R"("normalized": false)", R"("normalized": true)");
  CHECK(tokens_of(bert, "[Unk]", {.allow_special = true}) == "[CLS] [UNK] [SEP]");
}

TEST_CASE("text that is not UTF-8 is refused with its place") {
  const auto bpe = sample("bpe");
  CHECK_FAILS(ValueError, "encode: the text is not UTF-8: byte 3 is 0xe9", bpe.encode("caf\xE9"));
  for (const char* bytes : {"\x80", "\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    CHECK_FAILS(ValueError, "byte 0", bpe.encode(bytes));
  CHECK_FAILS(ValueError, "encode_batch: row 1: the text is not", bpe.encode_batch({"a", "\xFF"}));
  CHECK_FAILS(ValueError, "the second text is not UTF-8", bpe.encode_pair("a", "\xFF"));
}

TEST_CASE("truncation leaves room for the special tokens") {
  const auto bert = sample("word_piece");
  CHECK(bert.max_length() == 5);
  CHECK(tokens_of(bert, "the cat sat.") == "[CLS] the cat sat . [SEP]");
  CHECK(tokens_of(bert, "the cat sat.", {.max_length = 4}) == "[CLS] the cat [SEP]");
  CHECK(tokens_of(bert, "the cat sat.", {.max_length = 4, .truncation_side = text::Side::left}) ==
        "[CLS] sat . [SEP]");
  CHECK_FAILS(ValueError, "max_length is 1, but 2 special", bert.encode("a", {.max_length = 1}));

  const auto pair = [&](Index length, text::Truncation rule) {
    return bert.encode_pair("the cat", "cats sat.", {.max_length = length, .truncation = rule});
  };
  CHECK(pair(6, text::Truncation::longest_first).ids == Ids{2, 4, 3, 5, 6, 3});
  CHECK(pair(6, text::Truncation::longest_first).type_ids == Ids{0, 0, 0, 1, 1, 1});
  CHECK(pair(6, text::Truncation::only_second).ids == Ids{2, 4, 5, 3, 5, 3});
  CHECK(pair(8, text::Truncation::only_first).ids == Ids{2, 4, 3, 5, 6, 10, 11, 3});
  CHECK_FAILS(ValueError, "the first text has only 2", pair(6, text::Truncation::only_first));
}

TEST_CASE("a batch is padded on either side") {
  const auto bert = sample("word_piece");
  const std::vector<std::string> lines{"the cat", ""};
  const auto right = bert.encode_batch(lines);
  CHECK(right.ids.dims() == std::array<Index, 2>{2, 4});
  CHECK(right.ids.to_vector() == Ids{2, 4, 5, 3, 2, 3, 1, 1});
  CHECK(right.lengths.to_vector() == Ids{4, 2});
  const auto left = bert.encode_batch(lines, {.padding_side = text::Side::left, .pad_id = 9});
  CHECK(left.ids.to_vector() == Ids{2, 4, 5, 3, 9, 9, 2, 3});
  CHECK(doubles(left.mask) == std::vector<double>{1, 1, 1, 1, 0, 0, 1, 1});

  CHECK(bert.encode_batch(lines, {.pad_to = 7}).ids.dim(1) == 7);
  CHECK(bert.encode_batch(lines, {.pad_to_multiple_of = 3}).ids.dim(1) == 6);
  CHECK(bert.encode_batch(std::vector<std::string>()).ids.dims() == std::array<Index, 2>{0, 0});
  CHECK_FAILS(ValueError, "pad_to is 3, but a row has 4", bert.encode_batch(lines, {.pad_to = 3}));

  const auto doubled =
      std::views::transform(lines, [](const auto& line) { return line + " " + line; });
  CHECK(bert.encode_pairs(doubled, {"", "sat"}).type_ids.to_vector() ==
        Ids{0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0});
  CHECK_FAILS(ValueError, "one range has 1 texts", bert.encode_pairs(lines, {"sat"}));
}

TEST_CASE("tokens are found by spelling and by id") {
  const auto bpe = sample("bpe");
  CHECK(bpe.size() == 19);
  CHECK(bpe.find("Ġab") == 13);
  CHECK(!bpe.find("Ġa"));
  CHECK(bpe.is_special(bpe.id("<|end|>")));
  CHECK(!bpe.is_special(bpe.id("<t>")));
  CHECK_FAILS(ValueError, "no token \"[CLS]\"", bpe.id("[CLS]"));
  CHECK_FAILS(ValueError, "token: no token has the id -1", bpe.token(-1));
}
