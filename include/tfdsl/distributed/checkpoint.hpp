#pragma once

// Only rank 0 touches the file, so the others need not see its folder.

#include <filesystem>
#include <string>
#include <utility>

#include "tfdsl/distributed/communicator.hpp"
#include "tfdsl/io/checkpoint.hpp"

namespace tfdsl::mpi {

/// Rank 0 calls `io::save`. When this returns on any rank, the file is whole.
template <class X, class Rule = typename detail::SaveFlaw<X>::type>
  requires detail::NoneBroken<Rule>
void save(const Communicator& world, const std::filesystem::path& path, const X& x,
          const io::SaveOptions& options = {}) {
  on_root(world, [&] { io::save(path, x, options); });
}

/// Rank 0 reads the file, and every rank calls `io::load` on its bytes.
template <class X, class Rule = typename detail::LoadFlaw<X>::type>
  requires detail::NoneBroken<Rule>
io::LoadReport load(const Communicator& world, const std::filesystem::path& path, X&& x,
                    const io::LoadOptions& options = {}) {
  std::string bytes;
  on_root(world, [&] {
    const detail::SourceFile file("load", path);
    // A file that is no checkpoint, or is past the limits, is refused before all of it is read.
    detail::read_safetensors_header(file, options.limits);
    bytes = file.read_text(0, file.seekable_size(), "the file");
  });
  detail::Access::value(world)->broadcast(bytes, 0);
  return io::load(io::Source::from_memory(bytes, detail::path_text(path)), std::forward<X>(x),
                  options);
}

}  // namespace tfdsl::mpi
