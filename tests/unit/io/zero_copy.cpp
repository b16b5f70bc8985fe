#include "files.hpp"

TEST_CASE("a borrowed tensor reads the caller's memory, and never writes it") {
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  auto x = io::borrow<Shape<batch, 3>>(values);
  CHECK((address(x) == values.data() && x.dim(0) == 2));
  CHECK(address(io::borrow<Shape<batch>>(values.data() + 1, 2)) == &values[1]);
  CHECK(text(io::borrow<Shape<2>>(std::span(values).last(2)) * 2) == "[10, 12]");
  check_close(softmax(io::borrow<Shape<1>>(values.data())), {1});
  optim::GradientDescent<float>{{.learning_rate = 1}}(x, ones_like(x));
  CHECK(x.at(0, 0) == 0);
  x = io::borrow<Shape<batch, 3>>(values);
  x.mutate([](auto own) { own[0] = 9; });
  CHECK(values == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK_FAILS(ShapeError, "borrow: [4] holds 4 values, but 6 were given",
              io::borrow<Shape<4>>(values));
  CHECK_FAILS(ValueError, "the pointer is null",
              io::borrow<Shape<4>>(static_cast<const int*>(nullptr)));
}

TEST_CASE("a tensor keeps an owner, or a temporary container, alive") {
  auto owner = std::make_shared<int[]>(3, 7);
  const std::weak_ptr<int[]> watch = owner;
  {
    const auto x = io::borrow<Shape<3>>(std::exchange(owner, nullptr));
    CHECK((!watch.expired() && text(x) == "[7, 7, 7]"));
  }
  CHECK(watch.expired());
  std::vector<double> values(100, 2);
  const void* const place = values.data();
  const auto taken = io::borrow<Shape<10, 10>>(std::move(values));
  CHECK((address(taken) == place && sum(taken).item() == 200));
}

TEST_CASE("tensors and Eigen's matrices share memory") {
  auto x = counting<double, Shape<batch, 3>>(2);
  CHECK((io::eigen_map(x).data() == address(x) && io::eigen_map(x)(1, 0) == 3));
  const auto before = x;
  io::mutate_as_eigen(x, [](auto& matrix) { matrix.col(2).setZero(); });
  CHECK((text(x) == "[[0, 1, 0], [3, 4, 0]]" && before.at(0, 2) == 2));

  const Eigen::Matrix<int, 2, 3, Eigen::RowMajor> rows{{1, 2, 3}, {4, 5, 6}};
  const Eigen::MatrixXi columns = rows;
  CHECK(address(io::borrow_eigen<Shape<2, 3>>(rows)) == rows.data());
  CHECK(text(io::borrow_eigen<Shape<batch, 2>>(columns.transpose())) == "[[1, 4], [2, 5], [3, 6]]");
  CHECK(text(io::borrow_eigen<Shape<3>>(rows.row(1))) == "[4, 5, 6]");
  CHECK_FAILS(ValueError, "do not lie together", io::borrow_eigen<Shape<2, 2>>(rows.leftCols(2)));
  CHECK_FAILS(ValueError, "do not lie together", io::borrow_eigen<Shape<2>>(rows.col(0)));
  CHECK_FAILS(ShapeError, "expected [3, 2], found [2, 3]", io::borrow_eigen<Shape<3, 2>>(rows));
  const auto borrow = [](auto&& values) -> decltype(void(io::borrow<Shape<6>>(values))) {};
  STATIC_REQUIRE(accepts<std::vector<int>&>(borrow) && !accepts<decltype(columns.row(0))>(borrow));
  STATIC_REQUIRE(!io::RowMajorInMemory<Eigen::MatrixXi>);
}

TEST_CASE("DLPack hands elements over both ways") {
  const auto x = counting<float, Shape<2, 3>>();
  DLManagedTensor* const managed = io::to_dlpack(x);
  const DLTensor& view = managed->dl_tensor;
  CHECK((view.data == address(x) && view.ndim == 2 && view.shape[1] == 3 && view.strides[0] == 3));
  CHECK(
      (view.dtype.code == kDLFloat && view.dtype.bits == 32 && view.device.device_type == kDLCPU));
  CHECK(address(io::from_dlpack<Floats<batch, 3>>(managed)) == address(x));

  static int deletions = 0;
  std::array<std::int16_t, 5> elements{9, 1, 2, 3, 4};
  std::array<std::int64_t, 2> sizes{2, 2};
  std::array<std::int64_t, 2> strides{1, 2};
  DLManagedTensor foreign{
      {elements.data(), {kDLCPU, 0}, 2, {kDLInt, 16, 1}, sizes.data(), nullptr, 2},
      nullptr,
      [](DLManagedTensor*) { ++deletions; }};
  using Shorts = Tensor<std::int16_t, Shape<2, 2>>;
  CHECK_FAILS(ValueError, "expected float32", io::from_dlpack<Floats<2, 2>>(&foreign));
  CHECK_FAILS(ShapeError, "found rank 2",
              io::from_dlpack<Tensor<std::int16_t, Shape<4>>>(&foreign));
  {
    const auto shared = io::from_dlpack<Shorts>(&foreign);
    CHECK((address(shared) == &elements[1] && deletions == 0));
  }
  CHECK(deletions == 1);
  foreign.dl_tensor.strides = strides.data();
  CHECK(text(io::from_dlpack<Shorts>(&foreign)) == "[[1, 3], [2, 4]]");
  CHECK(deletions == 2);
  foreign.dl_tensor.device.device_type = kDLCUDA;
  CHECK_FAILS(DeviceError, "not in the host's memory", io::from_dlpack<Shorts>(&foreign));
}

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY

TEST_CASE("a versioned DLPack tensor is read-only unless it has its elements to itself") {
  auto x = counting<float, Shape<2, 3>>();
  const void* const place = address(x);
  DLManagedTensorVersioned* const shared = io::to_dlpack_versioned(x);
  CHECK((shared->version.major == 1 && shared->flags == DLPACK_FLAG_BITMASK_READ_ONLY));
  CHECK((shared->dl_tensor.data == place && shared->dl_tensor.strides[0] == 3));
  shared->deleter(shared);
  DLManagedTensorVersioned* const given = io::to_dlpack_versioned(std::move(x));
  CHECK((given->flags == 0 && given->dl_tensor.data == place));
  CHECK(text(io::from_dlpack<Floats<batch, 3>>(given)) == "[[0, 1, 2], [3, 4, 5]]");
}

TEST_CASE("read-only elements from DLPack are never written, nor handed on as writable") {
  static int deletions = 0;
  std::array elements{1.0F, 2.0F};
  std::int64_t size = 2;
  DLManagedTensorVersioned foreign{
      {2, 0},
      nullptr,
      [](DLManagedTensorVersioned*) { ++deletions; },
      DLPACK_FLAG_BITMASK_READ_ONLY,
      {elements.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size, nullptr, 0}};
  CHECK_FAILS(ValueError, "version 2.0, and only 1.x", io::from_dlpack<Floats<2>>(&foreign));
  foreign.version = {1, 99};
  auto x = io::from_dlpack<Floats<2>>(&foreign);
  CHECK((address(x) == elements.data() && deletions == 0));
  x.mutate([](auto own) { own[0] = 9; });
  CHECK((text(x) == "[9, 2]" && elements[0] == 1 && deletions == 1));

  DLManagedTensorVersioned* const flagged =
      io::to_dlpack_versioned(io::from_dlpack<Floats<2>>(&foreign));
  CHECK((flagged->flags == DLPACK_FLAG_BITMASK_READ_ONLY &&
         flagged->dl_tensor.data == elements.data()));
  DLManagedTensor* const plain = io::to_dlpack(io::from_dlpack<Floats<2>>(flagged));
  CHECK((plain->dl_tensor.data != elements.data() && deletions == 2));
  CHECK(text(io::from_dlpack<Floats<2>>(plain)) == "[1, 2]");
}

#endif
