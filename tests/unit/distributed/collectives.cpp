#include <tfdsl/packed.hpp>

#include <complex>

#include "ranks.hpp"

TEST_CASE("sums are those of all ranks, in each kind of dtype") {
  const int n = world().size();
  const int own = world().rank() + 1;
  const int total = n * (n + 1) / 2;
  const auto x = vector_of({1.0F, -2.0F}) * own;
  check_close(mpi::all_sum(world(), x), {1.0 * total, -2.0 * total}, 0);
  check_close(x, {1.0 * own, -2.0 * own}, 0);
  CHECK(mpi::all_sum(world(), scalar((std::int64_t{1} << 60) + own)).item() ==
        (std::int64_t{1} << 60) * n + total);
  CHECK(mpi::all_sum(world(), scalar<std::uint8_t>(200)).item() == 200 * n % 256);
  CHECK(mpi::all_sum(world(), scalar(std::complex<double>(own, -1))).item() ==
        std::complex<double>(total, -n));
  CHECK(mpi::all_sum(world(), scalar(bfloat16(own))).item() == static_cast<float>(total));
  CHECK(mpi::all_sum(world(), Floats<batch>()).size() == 0);
}

TEST_CASE("collectives exist only for their dtypes") {
  const auto sum = [](const auto& x) -> decltype(mpi::all_sum(world(), x)) {};
  const auto mean = [](const auto& x) -> decltype(mpi::all_mean(world(), x)) {};
  const auto most = [](const auto& x) -> decltype(mpi::all_max(world(), x)) {};
  STATIC_REQUIRE(!accepts<Tensor<bool, Shape<2>>>(sum));
  STATIC_REQUIRE(!accepts<Tensor<int, Shape<2>>>(mean));
  STATIC_REQUIRE(!accepts<Tensor<std::complex<float>, Shape<2>>>(most));
  STATIC_REQUIRE(mpi::Replicable<Tensor<bool, Shape<2>>&>);
  STATIC_REQUIRE(!mpi::Replicable<Tensor<std::string, Shape<2>>&>);
  STATIC_REQUIRE(!mpi::Replicable<const Floats<2>&>);
}

TEST_CASE("a mean is weighted, and passes over a rank with no samples") {
  const int n = world().size();
  const int rank = world().rank();
  const auto x = scalar(rank == 0 ? not_a_number : static_cast<float>(rank));
  // The sum of the squares up to n - 1, over the sum.
  check_close(mpi::all_mean(world(), x, rank), {(2 * n - 1) / 3.0});
  CHECK_FAILS(ValueError, "every rank has the weight 0", mpi::all_mean(world(), x, 0));
  CHECK_FAILS(ValueError, "but rank 1 gave -1", mpi::all_mean(world(), x, rank == 1 ? -1 : 1));
}

TEST_CASE("the greatest and the least keep a NaN") {
  const auto x = vector_of({static_cast<float>(world().rank()), is_last() ? not_a_number : 0});
  check_close(mpi::all_max(world(), x), {world().size() - 1.0, not_a_number});
  check_close(mpi::all_min(world(), x), {0, not_a_number});
}

TEST_CASE("gathering shards gives the whole, even if some are empty") {
  for (const int rows : {0, 1, 7, 8}) {
    const auto whole = counting<int, Shape<batch, 2>>(rows);
    const auto own = mpi::shard(world(), whole);
    CHECK(std::abs(own.dim(0) * world().size() - rows) < world().size());
    CHECK(mpi::all_gather(world(), own).to_vector() == whole.to_vector());
  }
}

TEST_CASE("a message that is too long for MPI goes in parts") {
  detail::HostTransport transport(MPI_COMM_WORLD, 16);
  std::vector<float> sums(11, 1);
  transport.start_sum(sums.data(), 11, DataType::float32);
  transport.finish_sums();
  CHECK(sums == std::vector(11, static_cast<float>(world().size())));

  const auto ranks = static_cast<std::size_t>(world().size());
  std::string all(21 * ranks, ' ');
  all.replace(21 * static_cast<std::size_t>(world().rank()), 21, 21, 'x');
  transport.gather(all.data(), std::vector<Index>(ranks, 21));
  CHECK(all == std::string(21 * ranks, 'x'));
}

TEST_CASE("ranks that are at different calls are told which, and can go on") {
  const auto x = zeros<float, Shape<batch>>(is_last() ? 4 : 3);
  CHECK_FAILS(RankError,
              fmt::format("rank 0 is at all_sum of float32 [3], but rank {} is at all_sum of "
                          "float32 [4]",
                          world().size() - 1),
              mpi::all_sum(world(), x));
  CHECK_FAILS(RankError, "is at barrier",
              is_last() ? mpi::barrier(world()) : void(mpi::all_sum(world(), x)));
  CHECK(mpi::all_sum(world(), scalar(1.0F)).item() == static_cast<float>(world().size()));
}

TEST_CASE("a broadcast reaches variables, state and frozen parts, and no copy") {
  const auto own = scalar(static_cast<float>(world().rank()));
  const Variable<float, Shape<>> shared(own);
  std::tuple model(own, shared, State<Floats<>>(own), Frozen<Floats<>>(own));
  mpi::broadcast(world(), model, 1);
  CHECK(numbers(model) == std::vector<double>(4, 1));
  CHECK(shared.read_value().item() == 1);
  CHECK(own.item() == static_cast<float>(world().rank()));
  CHECK_FAILS(ValueError, "there is no rank 99", mpi::broadcast(world(), model, 99));
}

TEST_CASE("a broadcast sends packed weights as they are") {
  const auto own = fill<float, Shape<32, 1>>(127.0F * static_cast<float>(world().rank()));
  auto model = pack<Q8_0>(own);
  mpi::broadcast(world(), model, 1);
  CHECK(summary_text(model).find("packed Q8_0") != std::string::npos);
  CHECK(model->at(31, 0) == 127);
  auto weight = world().rank() == 0 ? own : *model;
  CHECK(message_of<Error>([&] { mpi::broadcast(world(), weight); }).find("packed as Q8_0") !=
        std::string::npos);
}

TEST_CASE("an error of rank 0 reaches all") {
  Tagger<> model;
  const std::string message = message_of<Error>([&] { mpi::load(world(), "no such file", model); });
  CHECK(message.find("load: no such file: cannot open it") != std::string::npos);
  CHECK(message.starts_with("mpi: rank 0 failed") == (world().rank() > 0));
}

TEST_CASE("a communicator may be a part of the job") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world().rank() % 2, 0, &half);
  CHECK(mpi::all_sum(mpi::Communicator(half), scalar(2.0F)).item() ==
        static_cast<float>(world().size()));
  MPI_Comm_free(&half);
  CHECK(world().local_rank() == world().rank());
}
