#include "code/names.hpp"

#include <cmath>
#include <limits>

#include "code/vocabulary.hpp"
#include "tfdsl/io/checkpoints/identifier.hpp"

namespace importer {
namespace {

constexpr std::size_t max_name_length = 64;

/// The macros in small letters that the C library or a compiler may define.
constexpr std::string_view macros =
    " alloca assert assert_perror errno i386 isalnum isascii issubnormal linux major makedev"
    " math_errhandling minor mips offsetof powerpc sched_priority setjmp sigmask sigsetjmp sparc"
    " stderr stdin stdout strdupa strndupa sun toascii unix ";
/// A program that is `using namespace tfdsl` has these too.
constexpr std::string_view namespaces = " audio cuda data detail io mpi optim text ";
constexpr std::string_view macro_starts[] = {
    "be16", "be32",   "be64",       "hto",    "le16",   "le32",   "le64",     "d_fileno",
    "ei_",  "eigen_", "protozero_", "vec2d_", "vec4f_", "vec4i_", "pthread_", "sa_",
    "si_",  "sigev_", "st_",        "timer",  "va_",    "tfdsl"};

bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) {
  return is_small(letter) || is_capital(letter) || is_digit(letter) || letter == '_';
}

bool has_word(std::string_view words, const std::string& word) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

bool is_reserved(const std::string& name) {
  return has_word(tfdsl::detail::cpp_keywords, name) || has_word(macros, name);
}

std::string real_literal(auto number, std::string_view type, std::string_view suffix) {
  if (std::isnan(number)) return fmt::format("imported::nan<{}>", type);
  if (std::isinf(number))
    return fmt::format("{}imported::infinity<{}>", number < 0 ? "-" : "", type);
  std::string digits = fmt::format("{}", number);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits.append(suffix);
}

}  // namespace

std::string snake_case(std::string_view text) {
  std::string name;
  bool is_apart = false;
  for (char before = 0; const char letter : text) {
    is_apart = is_apart || (is_capital(letter) && is_small(before));
    before = letter;
    if (!is_word_letter(letter) || letter == '_') {
      is_apart = true;
      continue;
    }
    if (name.size() >= max_name_length) break;
    if (std::exchange(is_apart, false) && !name.empty()) name += '_';
    name += is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return name;
}

std::string camel_case(std::string_view text) {
  std::string name;
  for (char before = '_'; const char letter : snake_case(text)) {
    if (letter != '_')
      name += before == '_' && is_small(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
    before = letter;
  }
  return name;
}

Path path_of(std::string_view name) {
  constexpr Index max_parts = 32;
  Path path;
  while (!name.empty() && path.count() < max_parts) {
    const std::size_t end = std::min(name.find_first_of("./"), name.size());
    if (std::string part = snake_case(name.substr(0, end)); !part.empty()) path.push_back(part);
    name.remove_prefix(std::min(end + 1, name.size()));
  }
  return path;
}

bool is_index(std::string_view part) {
  return !part.empty() && part.size() < 9 && std::ranges::all_of(part, is_digit);
}

std::string string_literal(std::string_view text) {
  std::string code = "\"";
  for (const char letter : text) {
    const bool is_plain =
        is_word_letter(letter) || std::string_view(" .:/-+").find(letter) != std::string_view::npos;
    code += is_plain ? std::string(1, letter)
                     : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return code + '"';
}

std::string literal(DataType dtype, Exact number) {
  if (dtype == DataType::boolean) return number != 0 ? "true" : "false";
  if (dtype == DataType::float64) return real_literal(static_cast<double>(number), "double", "");
  if (is_float(dtype)) return real_literal(static_cast<float>(number), "float", "F");
  if (number == std::numeric_limits<Index>::min()) return "INT64_MIN";
  if (number < 0) return fmt::to_string(static_cast<Index>(number));
  return fmt::format("{}{}", static_cast<std::uint64_t>(number),
                     number > std::numeric_limits<Index>::max() ? "U" : "");
}

const char* flaw_of_namespace(const std::string& name) {
  if (const char* const flaw = tfdsl::detail::flaw_of_global_name(name)) return flaw;
  if (is_reserved(name)) return "is a macro";
  const bool is_used =
      has_word(used_names, name) || has_word(used_types, name) || has_word(namespaces, name);
  return is_used ? "is a name in tfdsl" : nullptr;
}

void Names::avoid(std::string_view code) {
  for (const auto* at = code.begin(); at != code.end();) {
    const auto* const end = std::find_if_not(at, code.end(), is_word_letter);
    taken_.emplace(at, end);
    at = std::find_if(end, code.end(), is_word_letter);
  }
}

std::string Names::take(std::string wanted, std::string_view otherwise) {
  const auto starts = [&](std::string_view start) { return wanted.starts_with(start); };
  if (wanted.empty()) wanted = otherwise;
  if (is_digit(wanted[0]) || std::ranges::any_of(macro_starts, starts)) {
    wanted = fmt::format("{}_{}", otherwise, wanted);
  }
  return !is_reserved(wanted) && taken_.insert(wanted).second ? wanted : next(wanted + '_');
}

std::string Names::next(const std::string& stem) {
  for (Index& count = counts_[stem];;) {
    if (std::string name = stem + fmt::to_string(++count); taken_.insert(name).second) return name;
  }
}

}  // namespace importer
