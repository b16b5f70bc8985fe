// NCCL, as far as tfdsl calls it, over MPI.

#include <mpi.h>
#include <nccl.h>

#include <algorithm>
#include <iterator>

#include "../device.hpp"

using namespace emulated;

namespace {

MPI_Comm ranks = MPI_COMM_NULL;
constexpr char mark = 42;

/// It runs as late as it may: when the stream of the ops waits for this one.
ncclResult_t hold(cudaStream_t handle, const void* from, void* to, std::size_t bytes, Work work) {
  auto& stream = *reinterpret_cast<Stream*>(handle);
  require(from == to && device().memory.holds(to, bytes), "a collective outside device memory");
  require(stream.has_waited_for == device().submitted(), "a collective that may overtake an op");
  stream.held.push_back(std::move(work));
  return ncclSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::ranges::fill(id->internal, mark);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* /*communicator*/, int size, ncclUniqueId id, int rank) {
  require(id.internal[NCCL_UNIQUE_ID_BYTES - 1] == mark && rank < size,
          "an id that was not shared");
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &ranks);
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t /*communicator*/) {
  MPI_Comm_free(&ranks);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t dtype,
                           ncclRedOp_t op, ncclComm_t /*communicator*/, cudaStream_t stream) {
  require(op == ncclSum && (dtype == ncclFloat32 || dtype == ncclUint32), "an unknown reduction");
  return hold(stream, from, to, 4 * count, [=] {
    MPI_Allreduce(MPI_IN_PLACE, to, static_cast<int>(count),
                  dtype == ncclFloat32 ? MPI_FLOAT : MPI_UINT32_T, MPI_SUM, ranks);
  });
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t dtype,
                           int root, ncclComm_t /*communicator*/, cudaStream_t stream) {
  require(dtype == ncclUint8, "a broadcast of other than bytes");
  return hold(stream, from, to, count,
              [=] { MPI_Bcast(to, static_cast<int>(count), MPI_BYTE, root, ranks); });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
