// The only source that needs PCRE2 and utf8proc, so that a program with no tokenizer needs neither.

#include "tfdsl/text/pipeline/tokenizer_file.hpp"

// This emits its entry point alone. With those of the formats too, a linker might take this object
// for one of them.
[[gnu::used]] constexpr auto entry_point = &tfdsl::detail::tokenizing::read_pipeline;
