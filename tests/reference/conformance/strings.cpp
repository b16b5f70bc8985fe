#include <limits>

#include "runner.hpp"

namespace conformance {
namespace {

template <class... Ts>
void add_parsers() {
  (add<Text<1>>("StringToNumber", fmt::format(R"("out_type":"{}")", data_type<Ts>),
                OP(string_to_number<Ts>)),
   ...);
}

}  // namespace

void add_string_ops() {
  add_each<Text<1>, Text<2>>("StringStrip", "", OP(string_strip));
  add<Text<1>>("StringLength", R"("unit":"UTF8_CHAR")", [](auto x) {
    return cast<std::int32_t>(string_length(x, LengthUnit::utf8_characters));
  });
  add<Text<2>>("StringLength", R"("unit":"BYTE")",
               [](auto x) { return cast<std::int32_t>(string_length(x)); });
  add<Text<1>, Text<1>>("StringJoin", R"("separator":"")",
                        [](auto... parts) { return string_join("", parts...); });
  add<Text<2>, Text<0>, Text<2>>("StringJoin", R"("separator":", ")",
                                 [](auto... parts) { return string_join(", ", parts...); });
  add_parsers<float, double, std::int32_t, std::int64_t>();
  for (const Index buckets : {Index{1000}, std::numeric_limits<Index>::max()}) {
    add<Text<1>>("StringToHashBucketFast", fmt::format(R"("num_buckets":{})", buckets),
                 [=](auto x) { return string_to_hash_bucket(x, buckets); });
  }
  for (const std::string_view separator : {"", ",", ", "}) {
    add<Text<1>>("StringSplit", fmt::format(R"("sep":"{}")", separator), [=](auto x) {
      const auto [pieces, counts] = string_split(x, separator);
      return std::pair(pieces, counts);
    });
  }
}

}  // namespace conformance
