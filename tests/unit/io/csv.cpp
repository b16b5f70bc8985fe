#include <unistd.h>

#include "files.hpp"

namespace tables {
namespace {

std::string flats(const std::string& content, const io::CsvOptions& options = {}) {
  const auto [cities, prices] =
      io::load_csv(in_memory(content), options, io::CsvColumn<std::string>{"city"},
                   io::CsvColumn<double>{"price"});
  std::string rows;
  for (Index i = 0; i < prices.size(); ++i) {
    rows += fmt::format("{}={} ", cities.at(i), prices.at(i));
  }
  return rows;
}

template <class T>
std::string column(const std::string& content, const io::CsvOptions& options = {},
                   std::optional<T> fallback = std::nullopt) {
  return text(get<0>(io::load_csv(in_memory(content), options, io::CsvColumn<T>{"x", fallback})));
}

TEST_CASE("a CSV file is read into typed columns") {
  const auto [cities, numbers, sold] = io::load_csv<batch>(
      own_file("flats.csv"), io::CsvColumn<std::string>{"city"},
      io::CsvColumns<float, 2>{{"rooms", "price"}}, io::CsvColumn<bool>{"sold"});
  CHECK(cities.to_vector() ==
        std::vector{"Zürich"s, "Berlin, Mitte"s, "The \"Old\" Town"s, "Porto"s});
  CHECK((has_type<Floats<batch, 2>>(numbers) &&
         text(numbers) == "[[3, 1250.5], [2, 980.25], [1, -12.75], [4, 15000]]"));
  CHECK(text(sold) == "[true, false, true, false]");
  CHECK_FAILS(ShapeError, "expected [?, 3], found [4, 1]",
              io::load_csv(own_file("flats.csv"), io::CsvColumns<float, 3>{{"rooms"}}));
}

TEST_CASE("a CSV file reads the same however it was saved") {
  const std::string clean = "city,price\nKöln,1250.5\nOslo,-3\n";
  const std::string titled = R"("Flats" for sale, 2020
Price

,city,note,price
0,Köln,"two
lines",1.2505e3

 , , ,
1, "Oslo" ,5" wide,-3

)";
  for (const std::string& content : std::initializer_list<std::string>{
           clean, gzipped(clean), "\uFEFFcity,price\r\nKöln,1250.5\r\nOslo,-3",
           "city,price\rKöln,1250.5\rOslo,-3\r", "city,price\r\r\nKöln,1250.5\r\r\nOslo,-3\r\r\n",
           gzipped(clean) + std::string(512, '\0'),
           "\"city\",\"price\"\n\"Köln\",\"1,250.5\"\n\"Oslo\",\"-3\"\n",
           "City ; PRICE\nKöln ; 1.250,5\nOslo ; \u22123\n",
           "city\tprice\nKöln\t1\u00A0250,50\nOslo\t-3,0\n",
           "sep=;\ncity;price;\nKöln;1'250.5;\nOslo;-3;\n;;\n", titled,
           "# city,price\nKöln,1250.5\nOslo,-3\n", "price|city\n+1250.5|Köln|\n-3.|Oslo|\n"}) {
    INFO(content);
    CHECK(flats(content) == "Köln=1250.5 Oslo=-3 ");
  }
  std::string wide = "\xFF\xFE";
  for (const char letter : "city\tprice\r\nK\xF6ln\t2\r\n"s) wide += {letter, '\0'};
  CHECK(flats(wide) == "Köln=2 ");
  std::string wider;
  for (std::size_t i = 0; i < wide.size(); i += 2) wider += wide.substr(i, 2) + "\0\0"s;
  CHECK(flats(wider) == "Köln=2 ");
  CHECK(flats("city,price\nK\xF6ln,2\n", {.encoding = "windows-1252"}) == "Köln=2 ");
  CHECK(flats("Köln;2\n", {.names = {"city", "price"}}) == "Köln=2 ");
  CHECK(flats("city,price\n\"a\r\nb\",1\n c ,2", {.keep_spaces = true}) == "a\nb=1  c =2 ");
  CHECK(flats("city,price\n").empty());
  CHECK(text(get<0>(io::load_csv(in_memory("GRÖSSE,ДОМ\n1,2\n"),
                                 io::CsvColumns<int>{{"дом", "Grösse"}}))) == "[[2, 1]]");
}

TEST_CASE("the decimal mark comes from the numbers, or the file is refused") {
  CHECK(column<double>("x\n1,5\n1.234\n") == "[1.5, 1234]");
  CHECK(column<double>("x,y\n1.234,0\n") == "[1.234]");
  CHECK(column<double>("x;y\n0,234;0\n") == "[0.234]");
  CHECK(column<int>("x;y\n1,234,567;0\n2,000;0\n3.0;0") == "[1234567, 2000, 3]");
  CHECK(text(get<0>(io::load_csv(in_memory("a;b\n1,5;1,234\n"),
                                 io::CsvColumns<double>{{"a", "b"}}))) == "[[1.5, 1.234]]");
  CHECK_FAILS(FormatError,
              "line 3, column 1: \"1.234\" could have a decimal mark or a thousands separator",
              column<double>("x;y\n7;0\n1.234;0\n"));
  CHECK_FAILS(FormatError, "\"1,234\" could have", column<int>("x,y\n\"1,234\",0\n"));
  CHECK_FAILS(FormatError, "\"1.000\" could have", column<int>("x\n1.000\n950\n"));
  CHECK_FAILS(FormatError, "\"52.520\" could have",
              io::load_csv(in_memory("a;b\n1,5;52.520\n"), io::CsvColumns<float>{{"a", "b"}}));
  CHECK(column<double>("x;y\n1.234;0\n", {.decimal_mark = ','}) == "[1234]");
  CHECK_FAILS(FormatError,
              "line 3, column 1: \"2,5\" has another decimal mark than \"1.5\" on line 2",
              column<double>("x;y\n1.5;0\n2,5;0\n"));
}

TEST_CASE("a missing value takes the default, or is refused") {
  CHECK(column<int>("x,y\n,1\nNA,1\n#N/A,1\n2,1\n", {}, -1) == "[-1, -1, -1, 2]");
  for (const char* word : {"<NA>", "#NA", "#N/A N/A", "-nan", "-NaN", "1.#IND", "-1.#IND",
                           "1.#QNAN", "-1.#QNAN", "NULL", "None", "n/a"}) {
    CHECK(column<float>("x\n"s + word, {}, 7) == "[7]");
    CHECK(column<bool>("x\n"s + word, {}, true) == "[true]");
  }
  CHECK(column<float>("x\nnan\n-Inf\n") == "[nan, -inf]");
  CHECK(column<int>("x\n\"\"\n1\n", {}, -1) == "[-1, 1]");
  CHECK(flats("city,price\n,1\nNA,2") == "=1 NA=2 ");
  CHECK_FAILS(FormatError, "line 3, column 2: \"x\" has no value here, and no default",
              column<int>("y,x\n1,1\n1,\n"));
}

TEST_CASE("a bad cell is refused with its line and column") {
  CHECK_FAILS(FormatError,
              "load_csv: sample: line 5, column 2: \"12 kg\" in \"price\" is not a valid float64",
              flats("city,price\r\n\"a\r\nb\",1\r\n\r\nc,12 kg\r\n"));
  for (const char* cell : {"2.5", "256", "-1", "1e2", "0x10", "1 2"}) {
    CHECK_FAILS(FormatError, "not a valid uint8", column<std::uint8_t>("x\n"s + cell));
  }
  for (const char* cell : {"1e39", "5%", "$5", "1.2.3", "--1", "."}) {
    CHECK_FAILS(FormatError, "not a valid float32", column<float>("x\n"s + cell));
  }
  CHECK_FAILS(FormatError, "not a valid bool", column<bool>("x\n2"));
}

TEST_CASE("a file whose cells do not line up is refused") {
  CHECK_FAILS(FormatError,
              "line 2, column 3: the column has no name; a cell that holds the delimiter",
              flats("city,price\na,1,5\n"));
  CHECK_FAILS(FormatError, "line 1, column 2: the column has no name",
              column<float>("1,2\n", {.names = {"x"}}));
  CHECK_FAILS(FormatError, "line 3, column 2: the row has 1 cells, not 2",
              flats("city,price\na,1\nb\n"));
  CHECK_FAILS(FormatError, "line 3, column 3: the row has 2 cells, not 3",
              flats("price,city\n1,5,\n2,b\n"));
  CHECK_FAILS(FormatError, "line 2, column 1: its quote is never closed",
              flats("city,price\n\"a,1\nb,2\n"));
  CHECK_FAILS(FormatError, "line 2, column 1: text follows its closing quote",
              flats("city,price\n\"a\"b,1\n"));
  CHECK_FAILS(FormatError, "line 3, column 1: the row repeats the names",
              flats("city,price\na,1\ncity,price\n"));
}

TEST_CASE("a header that does not name each column once is refused") {
  CHECK_FAILS(FormatError, R"(it has no column "price"; line 2 has "city", "cost")",
              flats("Flats\ncity;cost\na;1\n"));
  CHECK_FAILS(FormatError, R"(line 1, column 3: "price" is also the name of column 2)",
              flats("city,Price,PRICE\na,1,2\n"));
  CHECK(flats("city,Price,price\na,1,2\n") == "a=2 ");
  CHECK_FAILS(FormatError, "can be cut at several delimiters", column<int>("x,y;x\n1,2;3\n"));
  CHECK_FAILS(FormatError, "it is empty", flats("\n\n"));
}

TEST_CASE("a first line that has all the wanted names is the header") {
  const auto numbered = [](const std::string& content) {
    return text(get<0>(io::load_csv(in_memory(content), io::CsvColumns<double>{{"0", "1"}})));
  };
  CHECK(numbered(",0,1\n0,0.25,0.5\n1,0.75,0\n2,0.375,0.625\n") ==
        "[[0.25, 0.5], [0.75, 0], [0.375, 0.625]]");
  CHECK(numbered("0,1\n0,1\n1,0\n") == "[[0, 1], [1, 0]]");
  CHECK(numbered("Title\n0,1\n0,1\n1,0\n") == "[[0, 1], [1, 0]]");
  CHECK(flats("city,price\nCity,1\nprice,2\n") == "City=1 price=2 ");
  CHECK(get<0>(io::load_csv(in_memory("x\na\nX\nx\n"), io::CsvColumn<std::string>{"x"})).size() ==
        3);
}

TEST_CASE("a row of data is not taken for the header") {
  CHECK_FAILS(
      FormatError,
      R"(it has no column "x"; line 1 has "v1", "v2"; if line 3 is the header, give .first_line)",
      column<std::string>("v1,v2\nham,hello\nham,X\nham,thanks\n"));
  for (const char* content :
       {"v1,v2\nham,X\nham,thanks\n", "v1,v2\nham,hello\nham,X\n", "v1\nhello\nX\nthanks\n",
        "v1,v2,,\nham,hi,X,\nham,a,b,\n", ",v2\n0,X\n1,thanks\n", "v1,v2\n1,ham,X\n2,ham,thanks\n",
        "Title\nv1,v2\nham,X\nham,thanks\n", "id,tags\n1,a;X\n2,b;c\n", "v1,v2\nham,hi\nX\n",
        "v1,v2\nham,hi,X\n", "# v1,v2\nham,X\nham,thanks\n", "\"v1\"!,v2\nham,X\nham,thanks\n",
        "v1,v2\n\nham,X\n\nham,thanks\n", "v1, v2\nham, X\nham, thanks\n"}) {
    INFO(content);
    CHECK_FAILS(FormatError, "it has no column \"x\"", column<std::string>(content));
  }
  CHECK_FAILS(FormatError, "it has no column", column<int>("a,b\n1,2\n\nx,y\n3,4\n"));
  CHECK_FAILS(FormatError, "it has no column", column<int>("1\n2\nx\n3\n"));
  CHECK_FAILS(FormatError, "it has no column",
              io::load_csv(in_memory("a\n7\n4\n"), io::CsvColumn<int>{"7"}));
}

TEST_CASE("titles above the header are passed over") {
  for (const char* content :
       {"Report\nx\n1\n", "Report,,\nw,x,y\n0,1,2\n", "Report, final\nx,y\n1,2\n",
        "Flats, Berlin, 2020\nx,y\n1,2\n", "Made,today,\n,,\nw,x,y\n0,1,2\n",
        "Model,A\nSerial,7\nw,x,y\n0,1,2\n", "Report, 2020\nx;y\n1;2\n",
        "Left,,Right\nw,x,y\n0,1,2\n"}) {
    INFO(content);
    CHECK(column<int>(content) == "[1]");
  }
  CHECK(flats("Report\ncity,price\n").empty());
}

/// What `work` writes to the standard error.
std::string warnings_of(const auto& work) {
  const auto log =
      std::filesystem::temp_directory_path() / fmt::format("tfdsl-log-{}", detail::process_id());
  const int before = dup(STDERR_FILENO);
  std::FILE* const file = std::fopen(log.string().c_str(), "wb");
  dup2(fileno(file), STDERR_FILENO);
  work();
  std::fflush(stderr);
  dup2(before, STDERR_FILENO);
  close(before);
  std::fclose(file);
  std::string written = content_of(log);
  remove(log);
  return written;
}

TEST_CASE("a row of empty cells takes the defaults, or is passed over with a warning") {
  const std::string gaps = "x,y\n1,2\n,\n\n\"\",\"\"\n3,4\n";
  CHECK(column<int>(gaps, {}, -1) == "[1, -1, -1, 3]");
  CHECK(column<int>("x\n1\n\n3\n\n\n", {}, -1) == "[1, -1, 3]");
  CHECK(column<int>("x\r\r\n1\r\r\n3\r\r\n", {}, -1) == "[1, 3]");
  CHECK(column<int>(gaps, {.skip_blank_rows = true}, -1) == "[1, 3]");
  CHECK(warnings_of([&] { column<int>(gaps); }) ==
        "warning: load_csv: sample: line 3: a row of empty cells is passed over (2 in all); give "
        ".keep_blank_rows or .skip_blank_rows\n");
  CHECK(warnings_of([&] { column<int>("x,y\n1,2\n,\n", {}, -1); }).find("line 3") !=
        std::string::npos);
  CHECK(warnings_of([&] { column<int>(gaps, {.skip_blank_rows = true}); }).empty());
  CHECK(warnings_of([&] { column<int>("x,y\n\n1,2\n\n3,4\n\n"); }).empty());
}

TEST_CASE("stray quotes that join rows give a warning") {
  for (const char* content : {"city\tprice\n\"a\t1\nb\"\t2\n", "n,city,price\n1,\",1\n2,\",2\n"}) {
    CHECK(warnings_of([&] { flats(content); }).find("line 2: quotes join lines") !=
          std::string::npos);
  }
  CHECK(warnings_of([&] { flats("city,price\n\"a, b\nc\",2\n"); }).empty());
}

TEST_CASE("options settle what a file leaves open") {
  const std::string twice = "X,Berlin\r\n\r\ny,x\r\n1,2\r\n";
  CHECK_FAILS(FormatError, "line 3, column 1: the row repeats the names on line 2",
              column<std::string>("Flats\nX\ny,x\n1,2\n"));
  CHECK_FAILS(FormatError, "it ends on line 4, before .first_line",
              column<int>(twice, {.names = {"y", "x"}, .first_line = 9}));
  CHECK(column<int>(twice, {.first_line = 3}) == "[2]");
  CHECK(io::csv_names(in_memory(twice), {.first_line = 3}) == std::vector{"y"s, "x"s});
  CHECK(column<int>("x\r\n1\r\n\r\n3\r\n", {.keep_blank_rows = true}, -1) == "[1, -1, 3]");
  CHECK(column<int>("x,y\n1,2\n,\n\n3,4\n", {.keep_blank_rows = true}, -1) == "[1, -1, 3]");
  CHECK(flats("city\tprice\n\"a\t1\nb\"\t2\n", {.has_quotes = false}) == "\"a=1 b\"=2 ");
}

TEST_CASE("a file that is not text in its encoding, or is too large, is refused") {
  CHECK_FAILS(FormatError, "line 2: it is not UTF-8 text; give .encoding",
              flats("city,price\nK\xF6ln,2\n"));
  CHECK_FAILS(FormatError, "it is a workbook", flats("PK\3\4..."));
  CHECK_FAILS(FormatError, "(Limits::max_bytes)",
              flats(gzipped(std::string(100'000, '\n')), {.limits = {.max_bytes = 50'000}}));
  CHECK_FAILS(ValueError, "the encoding \"Martian\" is not known",
              flats("", {.encoding = "Martian"}));
}

}  // namespace
}  // namespace tables
