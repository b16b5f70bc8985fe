// Saves that are cut short, or that meet.

#include <sys/resource.h>

#include <csignal>

#include "files.hpp"

namespace interrupted {
namespace {

using Big = Floats<1 << 20>;

TEST_CASE("a process that is killed while it saves leaves a whole checkpoint") {
  const Scratch folder;
  const auto path = folder.path / "run.safetensors";
  const std::array models{fill<float, Big::shape_type>(1), fill<float, Big::shape_type>(2)};
  io::save(path, models[0]);
  int caught_saving = 0;
  for (unsigned round = 0; round < 400 && (round < 20 || caught_saving < 3); ++round) {
    const pid_t child = in_child([&]() -> bool {
      for (unsigned i = 1;; ++i) io::save(path, models.at(i % 2));
    });
    usleep(2000 + 700 * (round % 30));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    caught_saving += folder.file_count() > 1 ? 1 : 0;
    Big loaded;
    io::load(path, loaded);
    CHECK((is_identical(loaded, models[0]) || is_identical(loaded, models[1])));
  }
  CHECK(caught_saving >= 3);
  io::save(path, models[0]);
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a save that runs out of room throws, and leaves the last checkpoint") {
  const File file("");
  io::save(file.path, scalar(1.0F));
  const std::string before = content_of(file.path);
  const Big big;
  const pid_t child = in_child([&] {
    const rlimit room{100'000, 100'000};
    setrlimit(RLIMIT_FSIZE, &room);
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    return message_of<FormatError>([&] { io::save(file.path, big); })
        .ends_with("file: cannot write it: File too large");
  });
  CHECK(succeeds(child));
  CHECK((content_of(file.path) == before && file.folder.file_count() == 1));
  CHECK_FAILS(FileError, "No space left on device", io::save("/dev/full", big));
  CHECK_FAILS(FormatError, "cannot create it: No such file or directory",
              io::save(file.folder.path / "no/such", big));
}

TEST_CASE("saving follows a link, keeps permissions, and may be done by several threads") {
  using std::filesystem::perms;
  const File file("");
  permissions(file.path, perms::owner_read | perms::owner_write);
  const auto link = file.folder.path / "latest";
  std::filesystem::create_symlink("file", link);
  const auto save_often = [&](float value) {
    for (int i = 0; i < 10; ++i) io::save(link, fill<float, Shape<50'000>>(value));
  };
  std::thread other(save_often, 1.0F);
  save_often(2);
  other.join();
  Floats<50'000> loaded;
  io::load(file.path, loaded);
  CHECK((reduce_min(loaded).item() == reduce_max(loaded).item() && loaded.at(0) > 0));
  CHECK((is_symlink(link) && file.folder.file_count() == 2));
  CHECK(status(file.path).permissions() == (perms::owner_read | perms::owner_write));
}

}  // namespace
}  // namespace interrupted
