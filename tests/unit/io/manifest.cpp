// Every file that the real tools wrote, against what their manifest says it holds.

#include <png.h>

#include "files.hpp"
#include "reference/conformance/case.hpp"

namespace manifest {
namespace {

using conformance::Json;
using conformance::read_tensor;

void check_tensor(const AnyTensor& got, const Json& want) {
  CHECK_NOTHROW(conformance::compare("the tensor", got, read_tensor(want), {0, 0}));
}

void check_tensors(const io::NamedTensors& got, const Json& want) {
  CHECK(got.size() == want.size());
  for (const auto& entry : want.items()) check_tensor(got.at(entry.key()), entry.value());
}

void check_feature(const io::Feature& got, const Json& want) {
  REQUIRE((got.index() == 0) == want.is_null());
  const auto check_list = [&]<class List>(const List& list) {
    if constexpr (!std::is_same_v<List, std::monostate>) {
      check_tensor(TensorData<typename List::value_type>({std::ssize(list)}, list), want);
    }
  };
  std::visit(check_list, got);
}

void check_features(const io::Features& got, const Json& want) {
  CHECK(got.size() == want.size());
  for (const auto& entry : want.items()) check_feature(got.at(entry.key()), entry.value());
}

void check_sequence(const io::SequenceExample& got, const Json& want) {
  check_features(got.context, want["context"]);
  CHECK(got.feature_lists.size() == want["feature_lists"].size());
  for (const auto& entry : want["feature_lists"].items()) {
    const io::FeatureList& steps = got.feature_lists.at(entry.key());
    REQUIRE(steps.size() == entry.value().size());
    for (std::size_t i = 0; i < steps.size(); ++i) check_feature(steps[i], entry.value()[i]);
  }
}

void check_records(const std::filesystem::path& path, const Json& entry) {
  const Json& want = entry.contains("records") ? entry["records"] : entry["examples"];
  std::size_t i = 0;
  for (const io::Record& record : io::read_records(path)) {
    if (entry["kind"] == "TFRecord") {
      CHECK(record.bytes == conformance::read_element<std::string>(want.at(i)));
    }
    if (entry["kind"] == "TFRecord/Example") {
      check_features(io::from_proto<io::Example>(record).features, want.at(i));
    }
    if (entry["kind"] == "TFRecord/SequenceExample") {
      check_sequence(io::from_proto<io::SequenceExample>(record), want.at(i));
    }
    ++i;
  }
  CHECK(i == want.size());
}

PartialShape shape(const Json& dims) {
  return dims.is_null() ? PartialShape::unknown_rank() : dims.get<std::vector<Index>>();
}

io::AttrValue attribute(const Json& value);

/// `make(read)`, where `read` turns JSON into an attribute of this kind.
io::AttrValue with_reader(const std::string& kind, const auto& make) {
  if (kind == "s") return make(conformance::read_element<std::string>);
  if (kind == "i") return make(conformance::read_element<std::int64_t>);
  if (kind == "f") return make(conformance::read_element<float>);
  if (kind == "b") return make(conformance::read_element<bool>);
  if (kind == "type") {
    return make([](const Json& name) { return conformance::read_dtype({{"dtype", name}}); });
  }
  if (kind == "shape") return make(shape);
  if (kind == "tensor") return make(read_tensor);
  return make([](const Json& function) {
    return io::NameAttrList{function["name"], {{"T", attribute(function["attr"]["T"])}}};
  });
}

io::AttrValue attribute(const Json& value) {
  if (value.empty()) return {};
  const std::string kind = value.begin().key();
  const Json& content = value.front();
  if (kind == "placeholder") return io::AttrPlaceholder{content};
  if (kind != "list") {
    return with_reader(kind, [&](auto read) { return io::AttrValue(read(content)); });
  }
  if (content.empty()) return std::vector<float>();
  return with_reader(content.begin().key(), [&](auto read) {
    std::vector<decltype(read(content))> items;
    for (const Json& item : content.front()) items.push_back(read(item));
    return io::AttrValue(items);
  });
}

void check_images(const io::Summary& got, const Json& want) {
  REQUIRE(got.values.size() == want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    const auto& image = std::get<io::Summary::Image>(got.values[i].content);
    CHECK(got.values[i].tag == want[i]["tag"].get<std::string>());
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_memory(&png, image.png.data(), image.png.size()) != 0);
    std::vector<std::uint8_t> pixels(std::size_t{png.width} * png.height *
                                     PNG_IMAGE_PIXEL_CHANNELS(png.format));
    REQUIRE(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) != 0);
    check_tensor(TensorData<std::uint8_t>({image.height, image.width, image.channels}, pixels),
                 want[i]["pixels"]);
  }
}

void check_image_summary(const std::filesystem::path& path, const Json& entry) {
  check_images(io::load_proto<io::Summary>(path), entry["images"]);
  io::ImageOptions options{.max_images = entry["max_images"]};
  if (!entry["bad_color"].is_null()) options.bad_color = entry["bad_color"];
  const auto summarise = [&](const auto& data) {
    return io::image_summary(
        entry["tag"], data.template to_tensor<Shape<batch, dynamic, dynamic, dynamic>>(), options);
  };
  check_images(visit<float, std::uint8_t>(summarise, read_tensor(entry["input"])), entry["images"]);
}

void check_file(const Json& entry) {
  const std::string kind = entry["kind"];
  const auto path = real_file(entry["file"]);
  INFO(path);
  if (kind.starts_with("TFRecord")) return check_records(path, entry);
  if (kind == "SequenceExample") {
    return check_sequence(io::load_proto<io::SequenceExample>(path), entry);
  }
  if (kind == "TensorProto") return check_tensor(io::load_proto<AnyTensor>(path), entry["tensor"]);
  if (kind == "npy") return check_tensor(io::load_npy(path), entry["tensor"]);
  if (kind == "npz") return check_tensors(io::load_npz(path), entry["tensors"]);
  if (kind == "ImageSummary") return check_image_summary(path, entry);
  if (kind == "TensorShapeProto") {
    CHECK(io::load_proto<PartialShape>(path) == shape(entry["dims"]));
    CHECK(io::to_proto(shape(entry["dims"])) == content_of(path));
  } else if (kind == "AttrValue") {
    CHECK(io::load_proto<io::AttrValue>(path) == attribute(entry["value"]));
    // TensorFlow lists a small tensor's values, where tfdsl writes its bytes.
    if (path.string().find("tensor.pb") == std::string::npos) {
      CHECK(io::to_proto(attribute(entry["value"])) == content_of(path));
    }
  } else {
    REQUIRE(kind == "safetensors");
    const io::TensorFile file = io::load_safetensors(path);
    check_tensors(file.tensors, entry["tensors"]);
    CHECK(file.metadata ==
          (entry["metadata"].is_null() ? io::Metadata() : entry["metadata"].get<io::Metadata>()));
  }
}

}  // namespace
}  // namespace manifest

TEST_CASE("every file of the manifest holds what it says") {
  const auto entries = manifest::Json::parse(content_of(real_file("manifest.json")));
  CHECK(std::ssize(entries) + 1 ==
        std::distance(std::filesystem::directory_iterator(real_file("")), {}));
  for (const auto& entry : entries) manifest::check_file(entry);
}
