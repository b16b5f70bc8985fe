#pragma once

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

}  // namespace tfdsl::detail
