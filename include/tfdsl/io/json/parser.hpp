#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <nlohmann/json.hpp>
#include <string_view>

namespace tfdsl::detail {

/// Hands `events` what nlohmann's parser finds in `text`.
template <class Events>
void parse_json(std::string_view text, Events& events) {
#if NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR <= 12
  // As below, without the seconds that it takes to compile the readers of five binary formats.
  using Text = nlohmann::detail::iterator_input_adapter<std::string_view::iterator>;
  nlohmann::detail::parser<nlohmann::json, Text>(Text(text.begin(), text.end())).sax_parse(&events);
#else
  nlohmann::json::sax_parse(text, &events);
#endif
}

/// After nlohmann's tag come the line, the column and the cause, and then the text that it read.
inline std::string_view cause_of_json_error(const std::exception& error) {
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find("] ") + 2);
  return cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200));
}

}  // namespace tfdsl::detail
