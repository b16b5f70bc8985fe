// Runs every case in a folder, and ends with `N passed, M failed, K skipped`.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>

#include "case.hpp"
#include "runner.hpp"

namespace conformance {
namespace {

std::map<std::string, Handler>& handlers() {
  static std::map<std::string, Handler> all;
  return all;
}

/// The order of the attributes does not count.
std::string signature(std::string_view op, const std::vector<InputType>& inputs,
                      const std::string& attributes) {
  std::string text;
  for (const auto& [dtype, rank] : inputs) {
    text += fmt::format("{}{}/{}", text.empty() ? "" : ",", dtype, rank);
  }
  return fmt::format("{}({}){}", op, text, nlohmann::json::parse(attributes).dump());
}

void append_flat(Bundle& bundle, const AnyTensor& tensor, bool as_zeros) {
  visit<ValueTypes>(
      [&]<class T>(const TensorData<T>& data) {
        if constexpr (GradientCompatible<T>) {
          const auto flat = to<Device>(constant<T, Shape<dynamic>>(data.to_vector()));
          flats_of<T>(bundle).push_back(as_zeros ? zeros_like(flat) : flat);
        }
      },
      tensor);
}

class Case {
 public:
  explicit Case(const Json& json) : json_(json) {
    std::vector<InputType> types;
    for (const Json& input : json.at("inputs")) {
      inputs_.push_back(read_tensor(input));
      types.push_back({inputs_.back().dtype(), inputs_.back().rank()});
    }
    const std::string key =
        signature(json.at("op").get<std::string>(), types, json.at("attrs").dump());
    if (!handlers().contains(key)) throw Mismatch("unknown signature " + key);
    handler_ = handlers().at(key);
  }

  [[nodiscard]] bool is_for_device() const { return handler_ != nullptr; }

  void check() const {
    Call call{inputs_};
    try {
      handler_(call);
    } catch (const Error&) {
      if (json_.contains("error")) return;
      throw;
    }
    if (json_.contains("error")) {
      throw Mismatch("no error for: " + json_.at("error").get<std::string>());
    }
    check_outputs(call);
    if (json_.contains("gradients")) check_gradients();
  }

 private:
  [[nodiscard]] Tolerance tolerance() const {
    return {json_.at("rtol").get<double>(), json_.at("atol").get<double>()};
  }

  void check_outputs(const Call& call) const {
    const Json& expected = json_.at("outputs");
    if (call.outputs.size() != expected.size()) {
      throw Mismatch(fmt::format("{} outputs, not {}", call.outputs.size(), expected.size()));
    }
    for (std::size_t i = 0; const auto& [name, want] : expected.items()) {
      compare(name, call.outputs[i++], read_tensor(want), tolerance());
    }
  }

  void check_gradients() const {
    Bundle x;
    for (const AnyTensor& input : inputs_) append_flat(x, input, false);
    Bundle upstream;
    for (const auto& [name, output] : json_.at("outputs").items()) {
      const bool is_given = json_.at("upstream").contains(name);
      append_flat(upstream, read_tensor(is_given ? json_.at("upstream").at(name) : output),
                  !is_given);
    }
    const auto run = [&](const Bundle& tracked) {
      Call call{inputs_, &tracked};
      handler_(call);
      check_outputs(call);
      return call.tracked_outputs;
    };
    const Bundle gradients = vjp(run, x, upstream).gradient;

    std::map<DataType, std::size_t> seen;
    for (const auto& item : json_.at("inputs").items()) {
      const DataType dtype = read_dtype(item.value());
      const std::size_t position = seen[dtype]++;
      if (!json_.at("gradients").contains(item.key())) continue;
      const AnyTensor want = read_tensor(json_.at("gradients").at(item.key()));
      const auto shaped = [&]<class T>(std::type_identity<T>) {
        return AnyTensor(TensorData<T>(want.shape(), flats_of<T>(gradients)[position].to_vector()));
      };
      compare("the gradient of " + item.key(), visit<FractionalTypes>(shaped, dtype), want,
              tolerance());
    }
  }

  const Json& json_;
  std::vector<AnyTensor> inputs_;
  Handler handler_;
};

enum Outcome { passed, failed, skipped };

/// Says why, if it fails.
Outcome run_case(const std::string& line, std::string name) {
  try {
    const Json json = Json::parse(line);
    name += ": " + json.at("id").get<std::string>();
    const Case own(json);
    if (!own.is_for_device()) return skipped;
    own.check();
    return passed;
  } catch (const std::exception& error) {
    fmt::print("FAILED {}: {}\n", name, error.what());
    return failed;
  }
}

std::vector<std::filesystem::path> case_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".jsonl") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

int run_folder(const std::filesystem::path& folder) {
  int counts[3]{};
  for (const auto& path : case_files(folder)) {
    std::ifstream file(path);
    int number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
      ++counts[run_case(line, fmt::format("{}:{}", path.filename().string(), number))];
    }
    if (!file.eof()) throw Mismatch("cannot read " + path.string());
  }
  if (counts[passed] + counts[failed] == 0) {
    throw Mismatch("there is no case in a .jsonl file under " + folder.string());
  }
  // Only a GPU skips cases: those of strings, solvers and Fourier transforms. Any other that cannot
  // be run has failed.
  fmt::print("{} passed, {} failed, {} skipped\n", counts[passed], counts[failed], counts[skipped]);
  return counts[failed] == 0 ? 0 : 1;
}

}  // namespace

void add_handler(std::string_view op, std::string_view attributes,
                 const std::vector<InputType>& inputs, Handler handler) {
  handlers()[signature(op, inputs, fmt::format("{{{}}}", attributes))] = std::move(handler);
}

}  // namespace conformance

int main(int argc, char** argv) try {
  using namespace conformance;
  if (argc != 2) throw Mismatch("usage: conformance FOLDER");
  for (const auto add_ops :
       {add_unary_ops, add_binary_ops, add_array_ops, add_indexing_ops, add_reductions,
        add_products, add_network_ops, add_string_ops, add_optimizers, add_more_array_ops,
        add_linear_algebra, add_signal_ops, add_layers}) {
    add_ops();
  }
  return run_folder(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
