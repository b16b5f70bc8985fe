// Compiles with the real NVRTC every kernel that the emulated runs have left in a folder, for one
// architecture. None may spill a register, but for the few words of those that
// ask for all 255: they measure faster so than with smaller tiles.

#include <filesystem>
#include <fstream>

#include <regex>
#include <sstream>
#include <tfdsl/backend/cuda/runtime/compiler.hpp>

namespace {

/// The sum of the numbers that the assembler's report has before `what`.
long reported(const std::string& log, const std::string& what) {
  const std::regex pattern("(\\d+) " + what);
  std::sregex_iterator match(log.begin(), log.end(), pattern);
  if (match == std::sregex_iterator())
    throw std::runtime_error("no report of " + what + " in:\n" + log);
  long sum = 0;
  for (; match != std::sregex_iterator(); ++match) sum += std::stol((*match)[1]);
  return sum;
}

struct Tally {
  int compiled = 0;
  int failed = 0;
  long most_registers = 0;

  void check(const std::filesystem::path& path, const std::string& architecture) try {
    std::ostringstream source;
    source << std::ifstream(path).rdbuf();
    const std::string log = tfdsl::detail::gpu::compile(source.str(), architecture).log;
    const long allowed = source.str().find("__launch_bounds__") != std::string::npos ? 64 : 0;
    if (reported(log, "bytes spill stores") > allowed)
      throw std::runtime_error("it spills:\n" + log);
    most_registers = std::max(most_registers, reported(log, "registers"));
    ++compiled;
  } catch (const std::exception& error) {
    fmt::print("FAILED {} for {}: {}\n", path.string(), architecture, error.what());
    ++failed;
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: compile_kernels FOLDER ARCHITECTURE");
  Tally tally;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    if (entry.path().extension() == ".cu") tally.check(entry.path(), argv[2]);
  }
  fmt::print("{}: {} kernels compiled with at most {} registers, {} failed\n", argv[2],
             tally.compiled, tally.most_registers, tally.failed);
  return tally.compiled > 0 && tally.failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
