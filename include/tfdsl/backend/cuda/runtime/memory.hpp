#pragma once

#include "tfdsl/backend/api/host.hpp"
#include "tfdsl/backend/cuda/kernels/widen.hpp"
#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail {
namespace gpu {

/// Device memory for as long as this lives, and then for the work that is queued by then.
class Room {
 public:
  explicit Room(Index bytes)
      : bytes_(static_cast<std::size_t>(bytes)), data_(Locked()->allocate(bytes_)) {}
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() {
    const std::scoped_lock lock(process.mutex);
    process.context->pool().free(data_, bytes_);
  }

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  std::size_t bytes_;
  void* data_;
};

struct DeviceBuffer : Buffer {
  explicit DeviceBuffer(Index bytes) : room(bytes) { data = room.data(); }

  Room room;
};

[[gnu::noinline]] inline Shared<Buffer> make_buffer(DataType dtype, const Remote* remote,
                                                    Index count) {
  Shared<Buffer> buffer = make_pooled<DeviceBuffer, Buffer>(count * remote->element_size);
  buffer->capacity = count;
  buffer->dtype = dtype;
  buffer->remote = remote;
  if (open_recorder != nullptr) open_recorder->note_buffer(*buffer, remote->allocate);
  return buffer;
}

inline void upload(const void* from, void* to, Index bytes) {
  Locked()->upload(from, to, static_cast<std::size_t>(bytes));
}

inline void download(const void* from, void* to, Index bytes) {
  Locked()->download(from, to, static_cast<std::size_t>(bytes));
}

inline void wait() { download(nullptr, nullptr, 0); }

inline constexpr Source choose_source{"copy_unless_failed", "", R"cuda(
KERNEL void copy_unless_failed(const T* next, const T* kept, T* to, I count, const Fault* fault) {
  const I i = thread_number();
  if (i < count) to[i] = (fault->cause == Fault::none ? next : kept)[i];
}
)cuda"};

inline void copy_unless_failed(const void* next, const void* kept, void* to, Index bytes) {
  const Index word = common_size(widest_load, next, kept, to, bytes);
  const void* fault = Locked()->fault();
  launch(choose_source, {word_of(word), bytes}, bytes / word, next, kept, to, bytes / word, fault);
}

inline constexpr Source fill_source{"fill", "", R"cuda(
KERNEL void fill(T* to, I count, T value) {
  const I first = thread_number() * lanes;
  if (first < count) store(to + first, repeat(value), count - first);
}
)cuda"};

inline void fill_words(void* to, Index count, Index size, const Bits& value) {
  const Index lanes = common_size(widest_load, to) == widest_load ? widest_load / size : 1;
  launch(fill_source, {word_of(size), count, lanes}, divide_up(count, lanes), to, count, value);
}

inline constexpr Source count_source{"count_from", "", R"cuda(
KERNEL void count_from(T* to, I count, U start, U step) {
  const I i = thread_number();
  if (i < count) to[i] = convert<T>(add(multiply(U(i), step), start));
}
)cuda"};

}  // namespace gpu

template <class T>
const Remote* remote_of(On<Cuda> /*device*/) {
  static_assert(!is_object<T>, "only the CPU holds strings, resources and variants");
  static constexpr Remote remote{
      sizeof(T),
      [](Index count) { return gpu::make_buffer(data_type<T>, remote_of<T>(On<Cuda>{}), count); },
      [](Index count) { return allocate<T>(On<Cpu>{}, count); },
      gpu::upload,
      gpu::download,
      gpu::copy_unless_failed,
      gpu::wait,
      gpu::widen_channels};
  return &remote;
}

template <class T>
Shared<Buffer> allocate(On<Cuda> device, Index count) {
  return gpu::make_buffer(data_type<T>, remote_of<T>(device), count);
}

template <class T>
void fill(On<Cuda> /*device*/, T* to, Index count, const T& value) {
  gpu::fill_words(to, count, sizeof(T), gpu::Bits::of(value));
}

template <class T>
void count_from(On<Cuda> /*device*/, T* to, Index count, Wide<T> start, Wide<T> step) {
  gpu::launch(gpu::count_source, {data_type<T>, count, 1, data_type<Wide<T>>}, count, to, count,
              start, step);
}

}  // namespace tfdsl::detail
