#pragma once

// What the library tells `compile` while that records a function. The work is in compile/.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/shared.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl {

class Generator;

namespace detail {

struct Array;
struct Buffer;
struct KernelCall;
struct MinimizerCall;

class Recorder {
 public:
  using Allocate = Shared<Buffer> (*)(Index count);

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// `allocate` makes another like it.
  virtual void note_buffer(Buffer& made, Allocate allocate) = 0;
  /// The call is about to run. It gives the recording's copy of the job, or null if it needs none.
  virtual void* add(const KernelCall& call) = 0;
  /// The library decides something by these bytes, so a replay holds only while they are the same.
  virtual void rely_on(const void* data, std::size_t bytes) = 0;
  /// A method gives the elements to the program; with a null one, the library takes them.
  virtual void note_read(const char* method, const Array& array) = 0;
  /// Something happens that no replay could repeat. `reason` lives as long as the program.
  virtual void give_up(const char* reason) = 0;

  /// The origin of what `parent` splits off next, or folds `number` into if that is not null. A
  /// null `parent` is the default generator.
  virtual std::uint64_t derive(const Generator* parent, const std::uint64_t* number) = 0;
  /// The next call takes its random numbers from here.
  virtual void draw_from(const Generator& generator) = 0;

  /// Whether this is one of the function's arguments, whose step a replay can then take too.
  virtual bool begin_step(const MinimizerCall& call) = 0;
  /// The optimizer is about to be called, and has been.
  virtual void before_minimizer(const MinimizerCall& call) = 0;
  virtual void after_minimizer() = 0;

 protected:
  Recorder() = default;
  ~Recorder() = default;
};

/// Null unless this thread records. Visible, so that it holds for every shared library.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL Recorder* active_recorder =
    nullptr;

/// The same, but also while it is paused: memory that is taken then is no longer what it knew.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL Recorder* open_recorder =
    nullptr;

/// While it lives, the thread's recorder sees nothing.
class Unrecorded {
 public:
  explicit Unrecorded(bool applies = true)
      : paused_(applies ? std::exchange(active_recorder, nullptr) : nullptr) {}
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded() {
    if (paused_ != nullptr) active_recorder = paused_;
  }

 private:
  Recorder* paused_;
};

inline void stop_recording(const char* reason) {
  if (active_recorder != nullptr) active_recorder->give_up(reason);
}

}  // namespace detail
}  // namespace tfdsl
