#pragma once

// NCCL works on a stream of its own, so that its sums overlap the backward pass. Events order that
// stream with the one of the ops, and the host waits for neither.

#include <nccl.h>

#include <cstddef>
#include <memory>

#include "tfdsl/backend/cuda/context.hpp"
#include "tfdsl/distributed/group.hpp"

namespace tfdsl::detail::gpu {

inline void check(ncclResult_t status) {
  if (status != ncclSuccess) fail<DeviceError>("nccl: {}", ncclGetErrorString(status));
}

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(Group& group) {
    const Locked context;  // It makes the GPU current.
    ncclUniqueId id{};
    if (group.rank() == 0) check(ncclGetUniqueId(&id));
    group.host().broadcast(&id, sizeof id, 0);
    check(cudaStreamCreateWithFlags(&own_, cudaStreamNonBlocking), doing);
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), doing);
    check(ncclCommInitRank(&ranks_, group.size(), id, group.rank()));
  }

  NcclTransport(const NcclTransport&) = delete;
  NcclTransport& operator=(const NcclTransport&) = delete;

  ~NcclTransport() override {
    succeeded(cudaStreamSynchronize(own_));
    ncclCommDestroy(ranks_);
    succeeded(cudaEventDestroy(event_));
    succeeded(cudaStreamDestroy(own_));
  }

  void start_sum(void* data, Index count, DataType dtype) override {
    const auto type = name_for_sum(dtype, ncclUint32, ncclUint64, ncclFloat32, ncclFloat64);
    const Locked context;
    order(context->flushed_stream(), own_);
    check(ncclAllReduce(data, data, static_cast<std::size_t>(count), type, ncclSum, ranks_, own_));
  }

  void finish_sums() override {
    const Locked context;
    order(own_, context->flushed_stream());
  }

  void broadcast(void* data, Index bytes, int root) override {
    const Locked context;
    order(context->flushed_stream(), own_);
    check(
        ncclBroadcast(data, data, static_cast<std::size_t>(bytes), ncclUint8, root, ranks_, own_));
    order(own_, context->flushed_stream());
  }

 private:
  static constexpr const char* doing = "working with NCCL";

  /// What `later` gets from now on waits for all that `earlier` has.
  void order(cudaStream_t earlier, cudaStream_t later) const {
    check(cudaEventRecord(event_, earlier), doing);
    check(cudaStreamWaitEvent(later, event_, 0), doing);
  }

  cudaStream_t own_ = nullptr;
  cudaEvent_t event_ = nullptr;
  ncclComm_t ranks_ = nullptr;
};

inline const bool has_nccl = [] {
  make_gpu_transport = [](Group& group) -> std::unique_ptr<Transport> {
    return std::make_unique<NcclTransport>(group);
  };
  return true;
}();

}  // namespace tfdsl::detail::gpu
