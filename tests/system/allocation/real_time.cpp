// What runs in an arena is watched for allocations and locks, in a process that the kernel kills at
// its first system call.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <string_view>

#include <tfdsl/graph.hpp>
#include <tfdsl/packed.hpp>

#include "hooks.hpp"
#include "varied.hpp"

#if defined(HOOKS_THE_C_LIBRARY) && !defined(UNDER_QEMU)

namespace {

bool forbid_system_calls() {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const sock_fprog filter{std::size(rules), rules};
  return prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/// The first rule that `work()` breaks. It returns whether its results are right.
std::string_view offence_of(const auto& work) {
  constexpr std::string_view offences[] = {"none", "allocation",   "free",
                                           "lock", "wrong result", "seccomp is refused"};
  const pid_t child = fork();
  if (child == 0) {
    if (!forbid_system_calls()) _exit(5);
    hooks::allocations = hooks::frees = hooks::locks = 0;
    const bool is_right = work();
    const bool broken[] = {hooks::allocations > 0, hooks::frees > 0, hooks::locks > 0, !is_right};
    _exit(static_cast<int>((std::ranges::find(broken, true) - broken + 1) % 5));
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGSYS ? "system call" : "crash";
  return offences[WEXITSTATUS(status)];
}

}  // namespace

TEST_CASE("the watch sees each offence") {
  std::mutex mutex;
  auto held = std::make_unique<int>();
  CHECK(offence_of([&] { return (held = std::make_unique<int>()) != nullptr; }) == "allocation");
  CHECK(offence_of([&] { return (held = nullptr) == nullptr; }) == "free");
  CHECK(offence_of([&] { return std::unique_lock(mutex).owns_lock(); }) == "lock");
  CHECK(offence_of([] { return getppid() > 0; }) == "system call");
  CHECK(offence_of([] { return false; }) == "wrong result");
}

TEST_CASE("in an arena, even the first steps and inference neither allocate, lock nor call") {
  const Threads threads(2);
  std::vector<std::byte> memory(32 << 20);
  Arena arena(memory);
  VariedTraining training(16);
  const auto work = [&] {
    const float first = training.step();
    training.step();
    return training.step() < first &&
           std::isfinite(sum(training.model(training.ids, Mode::evaluation)).item());
  };
  CHECK(offence_of([&] { return arena.run(work); }) == "none");
  release_cached_memory();
  CHECK(offence_of(work) != "none");
}

TEST_CASE("in an arena, packed weights neither allocate, lock nor call") {
  const Threads threads(2);
  std::vector<std::byte> memory(1 << 20);
  Arena arena(memory);
  const auto words = pack<Q4_0>(nn::Embedding<float, 4000, 64>());
  const auto layer = pack<bfloat16>(nn::Gru<float, 64, 64>());
  const auto ids = zeros<int, Shape<2, 3>>();
  const auto work = [&] {
    return std::isfinite(sum(words->logits(layer(words(ids)).outputs)).item());
  };
  CHECK(offence_of([&] { return arena.run(work); }) == "none");
}

TEST_CASE("in an arena, a model with a vector of layers allocates only in its first step") {
  std::vector<std::byte> memory(1 << 20);
  Arena arena(memory);
  std::vector<nn::Dense<float, 10, 10>> layers(2);
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<5, 10>>();
  const auto step = [&] {
    const auto loss = [&](const auto& m) { return mean_squared_error(m[1](m[0](x)), x); };
    return minimize_with(adam, loss, layers).item();
  };
  const float first = arena.run(step);
  CHECK(offence_of([&] { return arena.run(step) < first; }) == "none");
}

TEST_CASE("a replayed step neither allocates, locks nor calls, in an arena or outside one") {
  const Threads threads(1);
  std::vector<std::byte> memory(1 << 20);
  Arena arena(memory);
  using Layers = std::vector<nn::Dense<float, 10, 10>>;
  Layers layers(2);
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<5, 10>>();
  const auto compiled = compile([](Layers& model, optim::Adam<float>& own,
                                   const Floats<5, 10>& rows) {
    const auto loss = [&](const Layers& m) { return mean_squared_error(m[1](m[0](rows)), rows); };
    return minimize_with(own, loss, model);
  });
  const auto step = [&] { return compiled(layers, adam, x).item(); };
  const float first = step();
  const auto is_replayed = [&] { return step() < first && compiled.replay_count() > 0; };
  CHECK(offence_of([&] { return arena.run(is_replayed); }) == "none");
  step();
  CHECK(offence_of(is_replayed) == "none");
}

TEST_CASE("in an arena, even recording neither allocates, locks nor calls") {
  std::vector<std::byte> memory(1 << 20);
  Arena arena(memory);
  const auto compiled = compile(
      [](const Floats<2>& x) { return grad([](const auto& at) { return sum(at * at); }, x); });
  const auto x = vector_of({1.0F, 2.0F});
  const auto work = [&] {
    return compiled(x).at(1) == 4 && compiled(-x).at(1) == -4 && compiled.replay_count() == 1;
  };
  CHECK(offence_of([&] { return arena.run(work); }) == "none");
}

TEST_CASE("in an arena, dropping another thread's tensor frees nothing") {
  std::vector<std::byte> memory(1 << 12);
  Arena arena(memory);
  Floats<batch> given;
  std::thread([&] { given = ones<float, Shape<batch>>(777'777); }).join();
  const auto drop = [&] { return (given = {}).size() == 0; };
  CHECK(offence_of([&] { return arena.run(drop); }) == "none");

  release_cached_memory();
  const long before = hooks::live;
  static_cast<void>(
      arena.run([&] { return std::exchange(given, zeros<float, Shape<batch>>(1)).size(); }));
  CHECK(hooks::live == before);
  release_cached_memory();
  CHECK(hooks::live == before - 1);
}

TEST_CASE("the reader of snapshots neither allocates, frees, locks nor calls") {
  std::vector<std::byte> memory(1 << 20);
  Arena arena(memory);
  nn::Dense<float, 10, 10> layer;
  Published published(layer);
  std::thread([&] {
    layer.bias = layer.bias + 1;
    published.publish(layer);
  }).join();
  const auto act = [&] {
    return sum(published.latest()(zeros<float, Shape<1, 10>>())).item() == 10;
  };
  CHECK(offence_of([&] { return arena.run(act); }) == "none");
}

#endif
