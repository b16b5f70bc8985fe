// Runs every case in a folder, and ends with `N passed, M failed, K skipped`.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>

#include "case.hpp"
#include "runner.hpp"
#include "transforms.hpp"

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

  /// A case that must be refused, that has strings, or that is a minimizer's, is only checked as it
  /// is.
  void check_transformed(Tally& tally) const {
    std::vector<AnyTensor> all = inputs_;
    const auto op = json_.at("op").get<std::string>();
    if (json_.contains("error") || op.starts_with("Resource") || op.starts_with("Optax"))
      return check();
    for (const Json& output : json_.at("outputs")) all.push_back(read_tensor(output));
    if (std::ranges::count(all, DataType::string, &AnyTensor::dtype) > 0) return check();
    const bool has_gradients = json_.contains("gradients");
    Transformed transformed{handler_, inputs_,
                            has_gradients ? std::optional(upstream()) : std::nullopt};
    for (const Results& results : transformed.run(tally)) {
      check_flats("", json_.at("outputs"), json_.at("outputs"), results.first);
      if (has_gradients)
        check_flats("the gradient of ", json_.at("inputs"), json_.at("gradients"), results.second);
    }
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

  [[nodiscard]] Bundle upstream() const {
    Bundle all;
    for (const auto& [name, output] : json_.at("outputs").items()) {
      const bool is_given = json_.at("upstream").contains(name);
      append_flat(all, read_tensor(is_given ? json_.at("upstream").at(name) : output), !is_given);
    }
    return all;
  }

  /// `found` has a tensor for each of `all` that is of its dtypes. Some of those are `expected`.
  template <class Types>
  void check_flats(const std::string& what, const Json& all, const Json& expected,
                   const ListOf<Flats, Types>& found) const {
    std::map<DataType, std::size_t> seen;
    for (const auto& item : all.items()) {
      const DataType dtype = read_dtype(item.value());
      const std::size_t position = seen[dtype]++;
      if (!expected.contains(item.key())) continue;
      const AnyTensor want = read_tensor(expected.at(item.key()));
      const auto shaped = [&]<class T>(std::type_identity<T>) {
        return AnyTensor(TensorData<T>(want.shape(), flats_of<T>(found).at(position).to_vector()));
      };
      compare(what + item.key(), visit<Types>(shaped, dtype), want, tolerance());
    }
  }

  void check_gradients() const {
    Bundle x;
    for (const AnyTensor& input : inputs_) append_flat(x, input);
    const auto run = [&](const Bundle& tracked) {
      Call call{inputs_, &tracked};
      handler_(call);
      check_outputs(call);
      return call.tracked_outputs;
    };
    check_flats("the gradient of ", json_.at("inputs"), json_.at("gradients"),
                vjp(run, x, upstream()).gradient);
  }

  const Json& json_;
  std::vector<AnyTensor> inputs_;
  Handler handler_;
};

enum Outcome { passed, failed, skipped };

/// Says why, if it fails.
Outcome run_case(const std::string& line, std::string name, Tally* tally) {
  try {
    const Json json = Json::parse(line);
    name += ": " + json.at("id").get<std::string>();
    const Case own(json);
    if (!own.is_for_device()) return skipped;
    tally != nullptr ? own.check_transformed(*tally) : own.check();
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

int run_folder(const std::filesystem::path& folder, bool transforms) {
  Tally tally;
  int counts[3]{};
  for (const auto& path : case_files(folder)) {
    std::ifstream file(path);
    int number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
      ++counts[run_case(line, fmt::format("{}:{}", path.filename().string(), number),
                        transforms ? &tally : nullptr)];
    }
    if (!file.eof()) throw Mismatch("cannot read " + path.string());
  }
  if (counts[passed] + counts[failed] == 0) {
    throw Mismatch("there is no case in a .jsonl file under " + folder.string());
  }
  if (transforms && !tally.report()) ++counts[failed];
  // Only a GPU skips cases: those of strings, solvers and Fourier transforms. Any other that cannot
  // be run has failed.
  fmt::print("{} passed, {} failed, {} skipped\n", counts[passed], counts[failed], counts[skipped]);
  return counts[failed] == 0 ? 0 : 1;
}

}  // namespace

AnyTensor own_copy(const AnyTensor& tensor) {
  const auto copy = []<class T>(const TensorData<T>& data) {
    const auto values = [&] {
      const detail::Unrecorded aside;
      return data.to_vector();
    }();
    return AnyTensor(TensorData<T>(data.shape(), values));
  };
  return visit<ValueTypes>(copy, tensor);
}

void add_handler(std::string_view op, std::string_view attributes,
                 const std::vector<InputType>& inputs, Handler handler) {
  handlers()[signature(op, inputs, fmt::format("{{{}}}", attributes))] = std::move(handler);
}

}  // namespace conformance

int main(int argc, char** argv) try {
  using namespace conformance;
  const bool transforms = argc == 3 && argv[2] == std::string_view("--transforms");
  if (argc != 2 && !transforms) throw Mismatch("usage: conformance FOLDER [--transforms]");
  for (const auto add_ops :
       {add_unary_ops, add_binary_ops, add_array_ops, add_indexing_ops, add_reductions,
        add_products, add_network_ops, add_string_ops, add_optimizers, add_more_array_ops,
        add_linear_algebra, add_signal_ops, add_layers}) {
    add_ops();
  }
  return run_folder(argv[1], transforms);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
