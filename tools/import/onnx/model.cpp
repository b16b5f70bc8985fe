#include "onnx/model.hpp"

#include <charconv>

#include "limits.hpp"
#include "tfdsl/io/onnx/dtypes.hpp"
#include "tfdsl/io/proto/wire.hpp"
#include "tfdsl/io/source.hpp"

namespace importer::onnx {
namespace {

namespace fs = std::filesystem;
using tfdsl::detail::ProtoReader;
using tfdsl::detail::SourceFile;
using Entries = std::map<std::string, std::string>;

constexpr const char* reader_name = "cannot read";

bool is_own_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::string full_name(const std::string& domain, const std::string& op,
                      const std::string& overload) {
  return (is_own_domain(domain) ? op : domain + '.' + op) +
         (overload.empty() ? "" : ':' + overload);
}

/// The low bytes of each number.
template <class T>
std::string narrowed(const std::vector<T>& numbers, Index width) {
  std::string bytes;
  for (const T& number : numbers) {
    bytes.append(reinterpret_cast<const char*>(&number),
                 std::min(sizeof(T), static_cast<std::size_t>(width)));
  }
  return bytes;
}

class Parser {
 public:
  explicit Parser(const fs::path& path) : folder_(fs::absolute(path).parent_path()) {}

  Model model(ProtoReader from) {
    bool has_graph = false;
    while (from.next()) {
      if (from.tag() == 7) model_.graph = graph(enter(from));
      if (from.tag() == 8) opset(enter(from), model_.opset);
      if (from.tag() == 25) function(enter(from));
      has_graph = has_graph || from.tag() == 7;
    }
    if (!has_graph) from.refuse("it is not an ONNX model: it has no graph");
    return std::move(model_);
  }

 private:
  void count(const ProtoReader& from) {
    if (++messages_ <= max_messages) return;
    from.refuse(fmt::format("it is past the limit of {} messages and names", max_messages));
  }

  ProtoReader enter(ProtoReader& from) {
    count(from);
    return from.message();
  }

  std::string text(ProtoReader& from) {
    count(from);
    return from.get<std::string>();
  }

  static void opset(ProtoReader from, Index& own) {
    std::string domain;
    Index version = 0;
    while (from.next()) {
      if (from.tag() == 1) domain = from.get<std::string>();
      if (from.tag() == 2) version = from.get<Index>();
    }
    if (is_own_domain(domain)) own = version;
  }

  static void entry(ProtoReader from, Entries& entries) {
    std::string key;
    std::string value;
    while (from.next()) {
      if (from.tag() == 1) key = from.get<std::string>();
      if (from.tag() == 2) value = from.get<std::string>();
    }
    entries[key] = value;
  }

  Graph graph(ProtoReader from) {
    Graph graph;
    while (from.next()) {
      switch (from.tag()) {
        case 1: graph.nodes.push_back(node(enter(from))); break;
        case 5: graph.initializers.push_back(tensor(enter(from))); break;
        case 11: graph.inputs.push_back(port(enter(from))); break;
        case 12: graph.outputs.push_back(port(enter(from))); break;
        case 15: graph.initializers.push_back(sparse_tensor(enter(from))); break;
        default: break;
      }
    }
    return graph;
  }

  void function(ProtoReader from) {
    Function function;
    std::string name;
    std::string domain;
    std::string overload;
    while (from.next()) {
      switch (from.tag()) {
        case 1: name = text(from); break;
        case 4: function.body.inputs.emplace_back().name = text(from); break;
        case 5: function.body.outputs.emplace_back().name = text(from); break;
        case 7: function.body.nodes.push_back(node(enter(from))); break;
        case 9: opset(enter(from), function.opset); break;
        case 10: domain = text(from); break;
        case 11: attribute(enter(from), function.defaults); break;
        case 13: overload = text(from); break;
        default: break;
      }
    }
    model_.functions[full_name(domain, name, overload)] = std::move(function);
  }

  Node node(ProtoReader from) {
    Node node;
    std::string domain;
    std::string overload;
    Entries notes;
    while (from.next()) {
      switch (from.tag()) {
        case 1: node.inputs.push_back(text(from)); break;
        case 2: node.outputs.push_back(text(from)); break;
        case 3: node.name = from.get<std::string>(); break;
        case 4: node.op = from.get<std::string>(); break;
        case 5: attribute(enter(from), node.attributes); break;
        case 7: domain = from.get<std::string>(); break;
        case 8: overload = from.get<std::string>(); break;
        case 9: entry(enter(from), notes); break;
        default: break;
      }
    }
    node.op = full_name(domain, node.op, overload);
    node.scopes = notes["pkg.torch.onnx.name_scopes"];
    return node;
  }

  void attribute(ProtoReader from, Attributes& attributes) {
    std::string name;
    Attribute own;
    Index type = 0;
    while (from.next()) {
      switch (from.tag()) {
        case 1: name = from.get<std::string>(); break;
        case 2:
        case 7: from.append_to(own.reals); break;
        case 3:
        case 8: from.append_to(own.integers); break;
        case 4:
        case 9: own.texts.push_back(text(from)); break;
        case 5: own.tensor = tensor(enter(from)); break;
        case 6: own.graph = std::make_shared<Graph>(graph(enter(from))); break;
        case 20: type = from.get<Index>(); break;
        case 21: own.reference = from.get<std::string>(); break;
        default: break;
      }
    }
    // A writer may leave out a single value that is zero or empty.
    if (type == 1 && own.reals.empty()) own.reals = {0};
    if (type == 2 && own.integers.empty()) own.integers = {0};
    if (type == 3 && own.texts.empty()) own.texts = {""};
    attributes[name] = std::move(own);
  }

  Port port(ProtoReader from) {
    Port port;
    while (from.next()) {
      if (from.tag() == 1) port.name = from.get<std::string>();
      if (from.tag() != 2) continue;
      for (ProtoReader type = from.message(); type.next(1);) {
        for (ProtoReader tensor = type.message(); tensor.next();) {
          if (tensor.tag() == 1) port.dtype = tensor.get<Index>();
          if (tensor.tag() == 2) port.dims = shape(tensor.message());
        }
      }
    }
    return port;
  }

  Sequence<Dimension> shape(ProtoReader from) {
    Sequence<Dimension> dims;
    while (from.next(1)) {
      Dimension& own = dims.emplace_back();
      for (ProtoReader dimension = enter(from); dimension.next();) {
        if (dimension.tag() == 1) own.size = dimension.get<Index>();
        if (dimension.tag() == 2) own.name = dimension.get<std::string>();
      }
    }
    return dims;
  }

  Tensor sparse_tensor(ProtoReader from) {
    Tensor own{"", {}, "it is a sparse tensor"};
    while (from.next(1)) own.name = tensor(enter(from)).name;
    return own;
  }

  Tensor tensor(ProtoReader from) {
    Tensor own;
    Index code = 0;
    std::string bytes;
    std::vector<float> floats;
    std::vector<double> doubles;
    std::vector<Index> integers;
    Entries place;
    bool is_external = false;
    while (from.next()) {
      switch (from.tag()) {
        case 1: from.append_to(own.value.dims); break;
        case 2: code = from.get<Index>(); break;
        case 4: from.append_to(floats); break;
        case 5:
        case 7:
        case 11: from.append_to(integers); break;
        case 8: own.name = from.get<std::string>(); break;
        case 9: bytes = from.get<std::string>(); break;
        case 10: from.append_to(doubles); break;
        case 13: entry(enter(from), place); break;
        case 14: is_external = from.get<Index>() == 1; break;
        default: break;
      }
    }
    try {
      own.value.dtype = dtype_of(code);
      const Index width = width_of(own.value.dtype);
      const Index size = own.value.count() * width;
      if (is_external) bytes = external(place, size);
      bytes += narrowed(floats, 4) + narrowed(doubles, 8) + narrowed(integers, width);
      if (std::ssize(bytes) != size) {
        refuse("it has {} bytes, but its sizes [{}] need {}", bytes.size(), listed(own.value.dims),
               size);
      }
      if (own.value.dtype == DataType::boolean) {
        std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, 1);
      }
      own.value.bytes = std::make_shared<const std::string>(std::move(bytes));
    } catch (const Refusal& refusal) {
      own.flaw = refusal.what();
    }
    return own;
  }

  static Index number_in(const Entries& place, const std::string& key, Index otherwise) {
    const auto found = place.find(key);
    if (found == place.end()) return otherwise;
    const std::string& digits = found->second;
    Index number = -1;
    const auto* const end =
        std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
    if (number < 0 || end != digits.data() + digits.size()) {
      refuse("the {} of its external data is {:?}", key, digits);
    }
    return number;
  }

  std::string external(Entries& place, Index size) {
    const std::string& location = place["location"];
    std::error_code error;
    const fs::path path = fs::weakly_canonical(folder_ / location, error);
    const fs::path within = path.lexically_relative(fs::weakly_canonical(folder_));
    if (error || location.find('\0') != std::string::npos || fs::path(location).has_root_path() ||
        within.empty() || *within.begin() == "..") {
      refuse("its external data, {:?}, leads out of the model's folder", location);
    }
    if (!fs::is_regular_file(path, error)) {
      refuse("its external data, {:?}, is not a file beside the model", location);
    }
    const SourceFile file(reader_name, path);
    const Index offset = number_in(place, "offset", 0);
    if (number_in(place, "length", size) != size ||
        size > static_cast<Index>(file.seekable_size()) - offset) {
      refuse("its external data, {:?}, does not have its {} bytes at {}", location, size, offset);
    }
    external_bytes_ += size;
    if (external_bytes_ > max_data_bytes) {
      refuse("the external data is past the limit of {} bytes", max_data_bytes);
    }
    if (!model_.data_files.contains(path)) model_.data_files.push_back(path);
    return file.read_text(static_cast<std::uint64_t>(offset), static_cast<std::size_t>(size),
                          "a tensor");
  }

  fs::path folder_;
  Model model_;
  Index messages_ = 0;
  Index external_bytes_ = 0;
};

}  // namespace

DataType dtype_of(Index code) {
  const auto& known = tfdsl::detail::onnx_dtypes;
  if (code <= 0 || code >= std::ssize(known)) refuse("it has no dtype that is known: {}", code);
  if (known[code].dtype == DataType::invalid) refuse("it is of {}", known[code].name);
  return known[code].dtype;
}

Model parse_model(std::string_view bytes, const fs::path& path) {
  if (bytes.starts_with("version https://git-lfs")) {
    refuse("{} is a pointer of Git LFS, and not the model itself", path.string());
  }
  if (bytes.starts_with("PK\3\4")) {
    refuse("{} is not an ONNX model but a zip file, as torch.save writes; use torch.onnx.export",
           path.string());
  }
  const std::string name = path.string();
  tfdsl::detail::ProtoInput input{reader_name, bytes, &name};
  try {
    return ProtoReader::run(input,
                            [&](const ProtoReader& from) { return Parser(path).model(from); });
  } catch (const tfdsl::Error&) {
    // Every writer starts with the field `ir_version`.
    if (bytes.starts_with('\x08')) throw;
    refuse("{}: it is not an ONNX model", name);
  }
}

Model read_model(const fs::path& path) {
  const SourceFile file(reader_name, path);
  const std::uint64_t size = file.seekable_size();
  if (std::cmp_greater(size, max_file_bytes)) {
    file.refuse("it is past protobuf's limit of 2 GiB; save its weights as external data");
  }
  return parse_model(file.read_text(0, size, "the model"), path);
}

}  // namespace importer::onnx
