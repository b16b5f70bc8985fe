// Files that are longer than the window of 1 MiB in which they are read.

#include <charconv>

#include "files.hpp"

namespace long_tables {
namespace {

std::string repeated(std::string_view part, std::size_t count) {
  std::string all;
  while (count-- > 0) all += part;
  return all;
}

/// `read(path)`, where the path is that of a pipe which gives `content`. Only Linux has one here.
auto through_pipe(const std::string& content, const auto& read) {
#ifndef __linux__
  return read(File(content).path);
#else
  struct Writer {
    pid_t child;
    ~Writer() { waitpid(child, nullptr, 0); }
  };
  const Scratch folder;
  const auto path = folder.path / "pipe";
  mkfifo(path.c_str(), 0600);
  const Writer writer{
      in_child([&] { return static_cast<bool>(std::ofstream(path) << content << std::flush); })};
  return read(path);
#endif
}

std::vector<double> numbers(const io::Source& source) {
  return doubles(get<0>(io::load_csv(source, io::CsvColumn<double>{"x"})));
}

TEST_CASE("rows, quotes, line ends and characters may lie across the end of a window") {
  constexpr std::string_view row = "\"é \"\"€\"\"\r\n😀\",1.5\r\n";
  constexpr std::size_t count = 50'000;
  for (std::size_t shift = 0; shift < row.size(); shift += 2) {
    const std::string content = "a,x" + std::string(shift, ' ') + "\r\n" + repeated(row, count);
    const auto [texts] = io::load_csv(in_memory(content), io::CsvColumn<std::string>{"a"});
    CHECK(texts.to_vector() == std::vector(count, "é \"€\"\n😀"s));
  }
  const std::string content = "a,x\r\n" + repeated(row, 3 * count);
  const bool are_alike = numbers(in_memory(gzipped(content))) == std::vector(3 * count, 1.5) &&
                         through_pipe(content, numbers) == std::vector(3 * count, 1.5);
  CHECK(are_alike);
  CHECK_FAILS(FormatError, "line 300002, column 2: \"b\" in", numbers(in_memory(content + "a,b")));
  CHECK_FAILS(FormatError, "line 300002: it is not UTF-8", numbers(in_memory(content + "\xC3")));
  CHECK(get<0>(io::load_csv(in_memory(content), {.names = {"a", "x"}, .first_line = 299'998},
                            io::CsvColumn<float>{"x"}))
            .size() == 2);
}

TEST_CASE("plain rows and others keep their order on any number of threads") {
  const std::vector<std::string> others{"\n", "\r", "\r\r\n", "\n\n", "\n,\n"};
  std::string content = "n,text\n";
  std::vector<int> expected;
  std::vector<std::string> texts;
  for (int n = 0; n < 300'000; ++n) {
    // Its lines look like rows to a thread that begins inside it.
    const bool is_long = n == 200'000;
    const auto other = static_cast<std::size_t>(n % 50'000 == 49'999 ? n / 50'000 % 5 : 0);
    expected.push_back(n);
    texts.push_back(is_long ? repeated("1,a\n", 20'000) : std::to_string(-n));
    content += fmt::format("{0},{1}{2}{1}{3}", n, is_long ? "\"" : "", texts.back(), others[other]);
  }
  const auto read = [](const std::string& text) {
    return io::load_csv(in_memory(text), {.skip_blank_rows = true}, io::CsvColumn<int>{"n"},
                        io::CsvColumn<std::string>{"text"});
  };
  for (const int count : {1, 3}) {
    const Threads threads(count);
    auto [ns, words] = read(content);
    CHECK((ns.to_vector() == expected && words.to_vector() == texts));
    const void* const place = address(ns);
    ns.mutate([](auto values) { values[0] = 1; });
    CHECK(address(ns) == place);
    const std::string plain = repeated("1,some words\n", 100'000);
    CHECK_FAILS(FormatError, "line 100002, column 1: \"a\"",
                read(fmt::format("n,text\n{0}a,b\n{0}b\n", plain)));
  }
}

TEST_CASE("a row may be longer than a window, up to its limit") {
  const std::string lines = repeated("0123456789012345678\n", 200'000);
  CHECK(numbers(in_memory("a,x\n\"" + lines + "\",2\nb,3")) == std::vector{2.0, 3.0});
  CHECK(numbers(in_memory(std::string(3'000'000, 'a') + ",x\nb,3")) == std::vector{3.0});
  CHECK_FAILS(FormatError, "line 2: the row is past the limit of 2000000 bytes",
              io::load_csv(in_memory("x\n\"" + lines), {.limits = {.max_record_bytes = 2'000'000}},
                           io::CsvColumn<int>{"x"}));
}

TEST_CASE("a decimal mark that shows late applies to the numbers before it") {
  const std::string filler = repeated("7;a long note beside the number\n", 80'000);
  const std::string late = "x;y\n1.234;\n" + filler + "0,5;\n";
  const auto ends = [](const std::vector<double>& all) {
    return std::tuple(all.size(), all.front(), all.back());
  };
  CHECK(ends(numbers(in_memory(late))) == std::tuple(80'002U, 1234, 0.5));
  CHECK(ends(numbers(in_memory(gzipped(late)))) == std::tuple(80'002U, 1234, 0.5));
  CHECK(ends(through_pipe("x;y\n1.234;\n0,5;\n" + filler, numbers)) ==
        std::tuple(80'002U, 1234, 7));
#ifdef __linux__
  CHECK_FAILS(FormatError, "line 2, column 1: what \"1.234\" means shows only on line 80003",
              through_pipe(late, numbers));
#endif
  CHECK(text(get<0>(io::load_csv(in_memory("x;y\n1.000;\n2.0;\n"),
                                 io::CsvColumn<std::uint8_t>{"x"}))) == "[1, 2]");
}

TEMPLATE_TEST_CASE("decimals are rounded as std::from_chars rounds them", "", float, double) {
  Generator generator(1);
  const auto below = [&](unsigned bound) {
    return static_cast<int>(detail::Draw::below(generator, bound));
  };
  std::vector<std::string> cells{
      "0.5", "-0.0", "16777217", "9007199254740993", "5.", "1.00000005960464478"};
  for (int i = 0; i < 20'000; ++i) {
    const float nearby = std::ldexp(static_cast<float>(below(1U << 24U)), -below(32));
    const double midpoint = (double{nearby} + double{std::nextafter(nearby, inf)}) / 2;
    cells.push_back(fmt::format("{:.{}f}", i % 2 == 0 ? midpoint : -midpoint, below(26)));
    cells.push_back(fmt::format("{:.{}e}", std::ldexp(midpoint, 20 - i % 100), below(26)));
  }
  std::string content = "x\n";
  std::vector<TestType> expected;
  for (const std::string& cell : cells) {
    content += cell + '\n';
    detail::number_from_chars(cell.data(), cell.data() + cell.size(), expected.emplace_back());
  }
  for (const char mark : {'.', ','}) {
    std::ranges::replace(content, '.', mark);
    const auto [read] = io::load_csv(in_memory(content), io::CsvColumn<TestType>{"x"});
    CHECK(std::ranges::equal(std::as_bytes(read.values()), std::as_bytes(std::span(expected))));
  }
}

}  // namespace
}  // namespace long_tables
