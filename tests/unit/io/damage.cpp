#include "files.hpp"
#include "parsers.hpp"

namespace {

/// The message of the refusal; empty if the bytes are read. Any other exception fails the test.
std::string refusal(const std::string& parser, const std::string& bytes) {
  return message_of<FormatError>([&] { parsers().at(parser)(bytes); });
}

/// An offset; or a tensor's name, if the file is sound and that tensor does not suit its field.
bool has_place(const std::string& message) {
  return message.find("(at byte ") != std::string::npos ||
         message.find("it does not fit:\n  \"") != std::string::npos;
}

}  // namespace

TEST_CASE(
    "a file that is cut or changed anywhere is read, or refused with its name and an offset") {
  struct Sample {
    std::string parser;
    std::filesystem::path path;
    bool knows_its_length = true;
    bool has_checksums = false;
  };
  const Sample samples[] = {{"idx", own_file("shorts.idx")},
                            {"npy", real_file("fortran.npy")},
                            {"npz", real_file("compressed.npz")},
                            {"safetensors", real_file("model.safetensors")},
                            {"gguf", own_file("packed.gguf"), false},
                            {"tfrecord", real_file("raw.tfrecord"), false, true},
                            {"tfrecord", real_file("examples.tfrecord.zlib"), true, true},
                            {"example", real_file("sequence_example.pb"), false},
                            {"tensor", real_file("tensor_string_repeated.pb"), false},
                            {"attribute", own_file("graph.pb"), false},
                            {"image", own_file("quarters_turned.png")},
                            {"image", own_file("quarters_turned.jpg")},
                            {"summary", own_file("summary.pb"), false}};
  for (const Sample& sample : samples) {
    const std::string whole = content_of(sample.path);
    int unexplained = 0;
    int passed_cuts = 0;
    int passed_changes = 0;
    for (std::size_t i = 1; i < whole.size(); ++i) {
      std::string changed = whole;
      changed[i] = static_cast<char>(~changed[i]);
      for (const std::string& bytes : {whole.substr(0, i), changed}) {
        const std::string message = refusal(sample.parser, bytes);
        if (message.empty()) {
          ++(bytes == changed ? passed_changes : passed_cuts);
        } else if (message.find(": sample: ") == std::string::npos || !has_place(message)) {
          ++unexplained;
        }
      }
    }
    INFO(sample.path);
    CHECK(whole.size() > 10);
    CHECK(unexplained == 0);
    if (sample.knows_its_length) CHECK(passed_cuts == 0);
    if (sample.has_checksums) CHECK(passed_changes == 0);
  }
}

TEST_CASE("a file of another format is said to be that") {
  CHECK_FAILS(FormatError, "it is a ZIP archive, such as an .npz or what torch.save writes",
              io::load_safetensors(real_file("stored.npz")));
  CHECK_FAILS(FormatError, "Git LFS pointer",
              io::load_safetensors(in_memory("version https://example.org/spec/v1\n")));
  CHECK_FAILS(FormatError, "as load_npz reads", io::load_npy(real_file("stored.npz")));
  CHECK_FAILS(FormatError, "not a ZIP archive: it begins with 93 4e 55 4d",
              io::load_npz(real_file("v2.npy")));
  CHECK_FAILS(FormatError, "not a TFRecord file", io::read_records(own_file("flats.csv")).next());
}
