#pragma once

// Text to token ids and back, by a model's tokenizer.json. Link `tfdsl::text`, which adds PCRE2 and
// utf8proc to `tfdsl::io`.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/text/decode_stream.hpp"
#include "tfdsl/text/tokenizer.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
