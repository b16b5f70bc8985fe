#include <tfdsl/io/json.hpp>

#include "support/test.hpp"

TEST_CASE("load_json gives the members of an object, however the file was saved") {
  const std::string object =
      "{\"n\": -3, \"rate\": 1e-5,\r\n \"on\": true, \"\\u00e9\": \"é\", \"none\": null, "
      "\"inner\": {\"n\": [4, {\"n\": 5}]}, \"large\": 18446744073709551615}";
  for (const std::string& bytes : {object, "\xEF\xBB\xBF" + object + "\n"}) {
    const auto json = io::load_json(io::Source::from_memory(bytes));
    CHECK(json.members().size() == 7);
    CHECK(json.get<std::int64_t>("n") == -3);
    CHECK(json.get<double>("n") == -3);
    CHECK(json.get("rate", 1.0) == 1e-5);
    CHECK(json.get("absent", 1.0) == 1);
    CHECK(json.get<bool>("on"));
    CHECK(json.get<std::string>("é") == "é");
    CHECK(json.get<double>("large") == 0x1p64);
    CHECK_FAILS(FormatError, "\"absent\" is missing", json.get<bool>("absent"));
    CHECK_FAILS(FormatError, "\"rate\" is not an integer", json.get<std::int64_t>("rate"));
    CHECK(json.get("none", 1.0) == 1);
    CHECK_FAILS(FormatError, "\"inner\" is not a number", json.get("inner", 1.0));
  }
}

TEST_CASE("load_json gives lists, and objects within objects") {
  using Integers = std::vector<std::int64_t>;
  const auto load = [] {
    return io::load_json(io::Source::from_memory(
        R"({"one": 2, "ids": [1, 2], "none": null, "rope": {"names": ["a"], "long": [1, 0.5]}})"));
  };
  const io::JsonObject json = load();
  CHECK(json.has("one"));
  CHECK(!json.has("none"));
  CHECK(!json.has("absent"));
  CHECK(json.get<Integers>("ids") == Integers{1, 2});
  CHECK(json.get<Integers>("one") == Integers{2});
  CHECK(json.get<Integers>("none", {7}) == Integers{7});
  CHECK_FAILS(FormatError, "\"ids\" is not an integer", json.get<std::int64_t>("ids"));
  CHECK_FAILS(FormatError, "\"none\" is not an object", json.object("none"));

  const io::JsonObject rope = load().object("rope");
  CHECK(rope.get<std::vector<std::string>>("names") == std::vector<std::string>{"a"});
  CHECK(rope.get<std::vector<double>>("long") == std::vector{1.0, 0.5});
  CHECK_FAILS(FormatError, "\"rope.long[1]\" is not an integer", rope.get<Integers>("long"));
  CHECK_FAILS(FormatError, "\"rope.factor\" is missing", rope.get<double>("factor"));
}

TEST_CASE("load_json names what is wrong with a file") {
  const auto load = [](const std::string& bytes) { io::load_json(io::Source::from_memory(bytes)); };
  CHECK_FAILS(FormatError, "line 2, column 1", load("{\"a\": 1,\n}"));
  CHECK_FAILS(FormatError, "unexpected end of input", load("{\"a\":"));
  CHECK_FAILS(FormatError, "line 1, column 1", load(""));
  CHECK_FAILS(FormatError, "does not hold an object", load("[1]"));
  CHECK_FAILS(FormatError, "does not hold an object", load("1"));
  CHECK_FAILS(FormatError, "it has \"a\" twice", load(R"({"a": 1, "a": 2})"));
  std::string zeros;
  for (int i = 0; i < io::max_json_values; ++i) zeros += "0,";
  CHECK_FAILS(FormatError, "more than 4194304 values", load("{\"a\": [" + zeros));
  CHECK_FAILS(FormatError, "nests more than 32", load("{\"a\": " + std::string(100'000, '[')));
}
