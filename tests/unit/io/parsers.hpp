#pragma once

// Every parser, as a function of bytes that may throw a `FormatError` and nothing else. The tests
// give them damaged files, and so does libFuzzer, through scripts/fuzz.

#include <functional>
#include <map>
#include <string>
#include <string_view>

const std::map<std::string, void (*)(std::string_view), std::less<>>& parsers();
