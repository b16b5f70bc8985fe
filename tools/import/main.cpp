// tfdsl-import: an ONNX model as a C++ header and a file of weights.

#include <getopt.h>

#include <cstdio>
#include <cstdlib>

#include "code/names.hpp"
#include "output.hpp"

namespace importer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    R"(usage: tfdsl-import MODEL.onnx [OPTION...]
Writes NAME.hpp, with the struct NAME::Model, and its weights as NAME.safetensors.
  --name NAME          The namespace, and the name of the files. By default, the model file's.
  -o, --output FOLDER  Where to write them. By default, the current folder.
  --size SIZE=VALUE    Fixes a size to a number, or gives it a name. SIZE is the name that
                       it has in the model, or INPUT:AXIS.
  --bind INPUT=VALUES  Makes an input a constant: one number for all its elements, or all of
                       them between commas.
  --depfile FILE       Also writes the files that were read, as a rule for Make.
  --help
)";

struct Command {
  fs::path model;
  fs::path folder = ".";
  fs::path depfile;
  Options options;
  bool wants_help = false;
};

struct Misuse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Value, class Parse>
void add_setting(std::map<std::string, Value>& all, std::string_view option,
                 const std::string& text, Parse parse) {
  const auto sign = text.rfind('=');
  if (sign == std::string::npos || sign == 0)
    throw Misuse(fmt::format("{} takes NAME=VALUE, not {:?}", option, text));
  if (text.find('=') < text.find(',') && text.find(',') < sign)
    throw Misuse(fmt::format("{0} takes one NAME=VALUE; give {0} again for the next", option));
  if (!all.emplace(text.substr(0, sign), parse(text.substr(sign + 1))).second) {
    throw Misuse(fmt::format("{} is given twice for {:?}", option, text.substr(0, sign)));
  }
}

std::string size_in(const std::string& text) {
  if (is_index(text) || (!text.empty() && snake_case(text) == text && !is_index(text.substr(0, 1))))
    return text;
  throw Misuse(fmt::format(
      "--size takes a number of up to 8 digits or a name in snake case, not {:?}", text));
}

Sequence<Exact> numbers_in(const std::string& text) {
  Sequence<Exact> numbers;
  for (std::size_t first = 0; !text.empty() && first <= text.size();) {
    const std::size_t last = std::min(text.find(',', first), text.size());
    const std::string word = text.substr(first, last - first);
    const bool is_flag = word == "true" || word == "false";
    char* end = nullptr;
    numbers.push_back(word == "true" ? 1 : std::strtold(word.c_str(), &end));
    if (!is_flag && (word.empty() || *end != '\0'))
      throw Misuse(fmt::format("--bind takes numbers, not {:?}", word));
    first = last + 1;
  }
  return numbers;
}

Command parse(int count, char** words) {
  constexpr option known[] = {{"name", 1, nullptr, 'n'},
                              {"output", 1, nullptr, 'o'},
                              {"size", 1, nullptr, 's'},
                              {"bind", 1, nullptr, 'b'},
                              {"depfile", 1, nullptr, 'd'},
                              {"help", 0, nullptr, 'h'},
                              {}};
  Command command;
  std::string& name = command.options.name;
  for (int next = 0; (next = getopt_long(count, words, "ho:", known, nullptr)) != -1;) {
    switch (next) {
      case 'n': name = optarg; break;
      case 'o': command.folder = optarg; break;
      case 's': add_setting(command.options.sizes, "--size", optarg, size_in); break;
      case 'b': add_setting(command.options.bindings, "--bind", optarg, numbers_in); break;
      case 'd': command.depfile = optarg; break;
      case 'h': command.wants_help = true; return command;
      default: throw Misuse("see --help");
    }
  }
  if (count - optind != 1) throw Misuse("it takes one model; see --help");
  command.model = words[optind];
  if (name.empty()) {
    name = snake_case(command.model.stem().string());
    if (flaw_of_namespace(name) != nullptr) name = snake_case("model_" + name);
  }
  if (const char* const flaw = flaw_of_namespace(name))
    throw Misuse(fmt::format("--name: {:?} {}", name, flaw));
  command.options.weights_file = name + ".safetensors";
  return command;
}

void run(const Command& command) {
  const onnx::Model model = onnx::read_model(command.model);
  Translation translation;
  try {
    translation = translate(model, command.options);
  } catch (const std::exception& error) {
    refuse("cannot import {}: {}", command.model.string(), error.what());
  }
  const fs::path header = command.folder / (command.options.name + ".hpp");
  const fs::path weights = command.folder / command.options.weights_file;
  const auto sources = model.data_files + Sequence<fs::path>{command.model};
  for (const fs::path& source : sources) {
    std::error_code absent;
    if (fs::equivalent(source, weights, absent) || fs::equivalent(source, header, absent)) {
      refuse("it would write over {}, which is part of the model; use --name or --output",
             source.string());
    }
  }
  fs::create_directories(command.folder);
  if (!command.depfile.empty()) write_dependencies(command.depfile, header, sources);
  write_files(translation, header, weights);
  fmt::print("Wrote {}::Model to {}, and its weights to {}\n", command.options.name,
             header.string(), weights.string());
}

}  // namespace
}  // namespace importer

int main(int count, char** words) {
  try {
    const importer::Command command = importer::parse(count, words);
    command.wants_help ? fmt::print("{}", importer::usage) : importer::run(command);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "tfdsl-import: {}\n", error.what());
    return dynamic_cast<const importer::Misuse*>(&error) != nullptr ? 2 : 1;
  }
}
