#include "files.hpp"
#include "parsers.hpp"
#include "torch_files.hpp"

namespace torch_files {
namespace {

const std::string six = packed(0.0F, 1.0F, 2.0F, 3.0F, 4.0F, 5.0F);

io::TensorFile read(const std::string& object, const io::Limits& limits = {}) {
  return io::load_pytorch(in_memory(zip_form(object, six)), limits);
}

/// {"model": a state dict of `nn.Linear(2, 2)`, "epoch": 3}
std::string training_run() {
  const std::string bias =
      call(name("torch._utils", "_rebuild_parameter"), {view(4, {2}, {1}), "\x88", "}"});
  const std::string state = call(name("collections", "OrderedDict"), {}) +
                            marked({str("weight"), view(0, {2, 2}, {2, 1}), str("bias"), bias}) +
                            'u' + dict({str("_metadata"), "}"}) + 'b';
  return dict({str("model"), state, str("epoch"), integer(3)});
}

TEST_CASE("a tensor is any strided view of a storage, in both forms of PyTorch's files") {
  const std::string views =
      dict({str("whole"), view(0, {2, 3}, {3, 1}) + "q\x07", str("tied"), "h\x07", str("turned"),
            view(0, {3, 2}, {1, 3}), str("columns"), view(1, {2, 2}, {3, 1}), str("odd"),
            view(1, {3}, {2}), str("expanded"), view(4, {2, 2}, {0, 1}), str("last"),
            view(5, {}, {}), str("empty"), view(99, {0, 2}, {7, 7})});
  for (const std::string& bytes : {zip_form(views, six), plain_form(views, six)}) {
    const io::NamedTensors tensors = io::load_pytorch(in_memory(bytes)).tensors;
    CHECK(text(tensors.at("whole")) == "[[0, 1, 2], [3, 4, 5]]");
    CHECK(text(tensors.at("turned")) == "[[0, 3], [1, 4], [2, 5]]");
    CHECK(text(tensors.at("columns")) == "[[1, 2], [4, 5]]");
    CHECK(text(tensors.at("odd")) == "[1, 3, 5]");
    CHECK(text(tensors.at("expanded")) == "[[4, 5], [4, 5]]");
    CHECK(text(tensors.at("last")) == "5");
    CHECK_NOTHROW(tensors.at("empty").as<Floats<0, 2>>());
    CHECK(address(tensors.at("tied").as<Floats<2, 3>>()) ==
          address(tensors.at("whole").as<Floats<2, 3>>()));
  }
}

TEST_CASE("a model loads from a part of a PyTorch file, in PyTorch's layout") {
  using Layer = nn::Dense<float, 2, 2>;
  for (const auto form : {zip_form, plain_form}) {
    const Scratch folder;
    const auto path = folder.with("pytorch_model.bin", form(training_run(), six));
    const auto mapped = io::load_new<Layer>(folder.path, {.part = "model"});
    CHECK(text(mapped.weight) == "[[0, 2], [1, 3]]");
    CHECK(text(mapped.bias) == "[4, 5]");
    Layer layer;
    CHECK_FAILS(FormatError, R"(unused; .part = "model" would take it)", io::load(path, layer));
    CHECK(io::load(path, layer, {.part = "model"}).metadata.at("epoch") == "3");
    CHECK(io::to_safetensors(layer) == io::to_safetensors(mapped));
  }
}

TEST_CASE("PyTorch's files may be shards") {
  const Scratch folder;
  std::ignore = folder.with("a.bin", zip_form(dict({str("a"), view(1, {}, {})}), six));
  std::ignore = folder.with("b.bin", plain_form(dict({str("b"), view(2, {}, {})}), six));
  std::ignore = folder.with("pytorch_model.bin.index.json",
                            R"({"weight_map": {"a": "a.bin", "b": "b.bin"}})");
  const io::NamedTensors tensors = io::load_pytorch(folder.path).tensors;
  CHECK(text(tensors.at("a")) == "1");
  CHECK(text(tensors.at("b")) == "2");
}

TEST_CASE("a storage's class gives the dtype, and the archive the byte order") {
  const auto value = [](const char* type, const char* order, const std::string& storage) {
    const std::string bytes = zipped(
        {{"data.pkl", pickled(view(0, {}, {}, type))}, {"data/0", storage}, {"byteorder", order}});
    return io::load_pytorch(in_memory(bytes)).tensors.at("value");
  };
  CHECK(is_identical(value("ShortStorage", "little", "\x01\x02"), scalar<std::int16_t>(0x0201)));
  CHECK(is_identical(value("ShortStorage", "big", "\x01\x02"), scalar<std::int16_t>(0x0102)));
  CHECK(is_identical(value("BFloat16Storage", "little", "\xC0\x3F"), scalar(bfloat16(1.5))));
  CHECK(is_identical(value("BoolStorage", "little", "\x07"), scalar(true)));
  CHECK_FAILS(FormatError, R"(byte order is "middle")", value("BoolStorage", "middle", "\x07"));
}

TEST_CASE("any other object is refused by name") {
  CHECK_FAILS(FormatError, R"(its pickle needs "argparse.Namespace")",
              read(call(name("argparse", "Namespace"), {})));
  CHECK_FAILS(FormatError, R"(its pickle needs "builtins.print")",
              read(str("builtins") + str("print") + '\x93'));
  CHECK_FAILS(FormatError, R"(its pickle needs "builtins.set")", read("\x8F"));
  CHECK_FAILS(FormatError, "is not built as a tensor is",
              read(call(name("torch", "FloatStorage"), {})));
  CHECK_FAILS(FormatError, "lazily conjugated or negated",
              read(view(0, {}, {}, "FloatStorage", {dict({str("neg"), "\x88"})})));
  CHECK_FAILS(FormatError, "no data.pkl", io::load_pytorch(real_file("stored.npz")));
  CHECK_FAILS(FormatError, "it is a Python pickle",
              io::load_pytorch(in_memory(pickled(str("not from PyTorch")))));
}

TEST_CASE("a view must lie within its storage") {
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  for (const std::string& outside : {view(0, {7}, {1}), view(6, {}, {}), view(1, {2, 3}, {3, 1}),
                                     view(huge, {1}, {1}), view(0, {3, 3}, {huge, huge})}) {
    CHECK_FAILS(FormatError, "reaches past the 24 bytes of its storage", read(outside));
  }
  CHECK_FAILS(FormatError, "is negative", read(view(5, {2}, {-1})));
  CHECK_FAILS(FormatError, "no tensor can have", read(view(0, {huge, huge}, {0, 0})));
  CHECK_FAILS(FormatError, "rank is past the limit",
              read(view(0, {1, 1, 1, 1, 1, 1, 1, 1, 1}, {})));
  CHECK_FAILS(FormatError, R"(needs the storage "0", which is missing)",
              io::load_pytorch(in_memory(zipped({{"data.pkl", pickled(view(0, {}, {}))}}))));
}

TEST_CASE("a small file that would expand is refused") {
  CHECK_FAILS(FormatError, "(Limits::max_fill_bytes)", read(view(0, {1 << 20, 1 << 20}, {0, 0})));
  CHECK_NOTHROW(read(view(0, {8}, {0}), {.max_fill_bytes = 8}));
  CHECK_FAILS(FormatError, "(Limits::max_fill_bytes)",
              read(view(0, {9}, {0}), {.max_fill_bytes = 8}));

  // Each pair holds the one before it twice, so the last has 2^30 leaves.
  std::string doubled = "N";
  for (int level = 0; level < 30; ++level) doubled += "q\x01h\x01\x86";
  CHECK_FAILS(FormatError, "once expanded, is past the limit", read(doubled));
  CHECK_FAILS(FormatError, "nests more than 32 deep", read("]q\x01h\x01" + "a"s));
  CHECK_FAILS(FormatError, "nests more than 32 deep", read('N' + std::string(100'000, '\x85')));
  CHECK_FAILS(FormatError, "(Limits::max_header_bytes)", read("X\xFF\xFF\xFF\xFF"));
  CHECK_FAILS(FormatError, "(Limits::max_header_bytes)",
              read(std::string(100, 'N'), {.max_header_bytes = 1000}));
}

TEST_CASE("a PyTorch file that is cut is refused, and one that is changed is read or refused") {
  for (const auto& [form, seed] : {std::pair(zip_form(training_run(), six), "zip_form.pt"),
                                   {plain_form(training_run(), six), "plain_form.pt"}}) {
    // scripts/fuzz starts from these.
    CHECK(content_of(own_file(seed)) == form);
    int unexplained = 0;
    for (std::size_t i = 0; i < form.size(); ++i) {
      const auto refusal = [](const std::string& bytes) {
        return message_of<FormatError>([&] { parsers().at("pickle")(bytes); });
      };
      std::string changed = form;
      changed[i] = static_cast<char>(~changed[i]);
      for (const std::string& message : {refusal(form.substr(0, i)) + '!', refusal(changed)}) {
        if (!message.empty() && message.find(": sample: ") == std::string::npos) ++unexplained;
      }
    }
    CHECK(unexplained == 0);
  }
}

}  // namespace
}  // namespace torch_files
