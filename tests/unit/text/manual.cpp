#include <fstream>

#include "samples.hpp"
#include "system/manual/surroundings.hpp"

TEST_CASE("the manual's tokenizer encodes, pads and streams") {
  const manual::InScratchFolder scratch;
  std::filesystem::create_directory("model");
  std::ofstream("model/tokenizer.json") << sample_file("word_piece");
  const manual::Printed printed;

  // [text-encode]
  const text::Tokenizer tokenizer("model");  // The folder that holds tokenizer.json.
  const std::vector<std::int32_t> ids = tokenizer.encode("The cats sat.");
  fmt::print("{}\n", tokenizer.decode(ids));
  // [/text-encode]

  // [text-batch]
  const std::vector<std::string> lines{"The cats sat.", "The café"};
  const text::EncodedBatch rows = tokenizer.encode_batch(lines, {.max_length = 128});
  // [/text-batch]
  CHECK(rows.lengths.to_vector() == Ids{7, 4});

  // [text-stream]
  text::DecodeStream stream(tokenizer);
  for (const std::int32_t id : ids) fmt::print("{}", stream.push(id));
  fmt::print("{}\n", stream.finish());
  // [/text-stream]
  CHECK(printed.finish() == "the cats sat.\nthe cats sat.\n");
}
