#pragma once

// A kernel's source, built by the host's compiler and loaded.

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector_types.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "blocks.hpp"

namespace emulated {

class Kernel {
 public:
  Kernel(const std::string& source, const std::string& name) {
    void* const library = dlopen(built(source, name).c_str(), RTLD_NOW | RTLD_LOCAL);
    require(library != nullptr, "a kernel could not be loaded");
    run_ = reinterpret_cast<decltype(run_)>(dlsym(library, "emulated_run"));
    reinterpret_cast<void (*)(const Thread*, std::size_t*)>(dlsym(library, "emulated_describe"))(
        Blocks::instance().thread(), sizes_);
  }

  /// It copies the arguments.
  [[nodiscard]] Work launch(dim3 grid, dim3 block, void* const* arguments) const {
    require(grid.x > 0 && grid.y * grid.z * block.y * block.z == 1, "a grid of this shape");
    std::vector<char> bytes;
    for (const std::size_t* size = sizes_; *size > 0; ++size) {
      const auto* argument = static_cast<const char*>(*arguments++);
      bytes.insert(bytes.end(), argument, argument + *size);
      bytes.resize((bytes.size() + 15) / 16 * 16);
    }
    return [=, run = run_] { Blocks::instance().run(grid.x, block.x, [&] { run(bytes.data()); }); };
  }

 private:
  static std::string built(const std::string& source, const std::string& name) {
    const char* folder = std::getenv("EMULATED_KERNELS");
    require(folder != nullptr, "EMULATED_KERNELS must name a folder");
    std::filesystem::create_directories(folder);
    std::ostringstream all;
    all << std::ifstream(INTRINSICS).rdbuf() << source;
    const std::string stem =
        fmt::format("{}/{}-{:016x}", folder, name, std::hash<std::string>()(all.str()));
    if (std::filesystem::exists(stem + ".so")) return stem + ".so";

    // Other processes may want the same kernel.
    const std::string draft = fmt::format("{}.{}", stem, getpid());
    std::ofstream(draft + ".text")
        << source << "\n#ifdef EMULATED_ENTRY\nEMULATED_ENTRY(" << name << ")\n#endif\n";
    std::filesystem::rename(draft + ".text", stem + ".cu");
    run_program({HOST_COMPILER,
                 "-std=c++20",
                 "-Og",
                 "-shared",
                 "-fPIC",
                 "-pipe",
                 "-nostdlib",
                 "-fvisibility=hidden",
                 "-fno-exceptions",
                 "-fno-strict-aliasing",
                 "-ffp-contract=off",
                 "-fsanitize=alignment,signed-integer-overflow,integer-divide-by-zero,bounds,shift",
                 "-fsanitize-undefined-trap-on-error",
                 "-include",
                 INTRINSICS,
                 "-xc++",
                 stem + ".cu",
                 "-lgcc",
                 "-o",
                 draft});
    std::filesystem::rename(draft, stem + ".so");
    return stem + ".so";
  }

  static void run_program(std::vector<std::string> words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    // The compiler needs no emulation.
    std::vector<char*> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) environment.push_back(*entry);
    }
    environment.push_back(nullptr);
    pid_t child = 0;
    int status = 1;
    if (posix_spawn(&child, pointers[0], nullptr, nullptr, pointers.data(), environment.data()) ==
        0)
      waitpid(child, &status, 0);
    require(status == 0, "a kernel did not compile");
  }

  void (*run_)(const char* arguments) = nullptr;
  /// Of the parameters, and then 0.
  std::size_t sizes_[32]{};
};

}  // namespace emulated
