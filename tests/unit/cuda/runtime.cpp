#include "beside.hpp"

TEST_CASE("a bad index is reported at the next read, once, as on the CPU") {
  const auto table = drawn<float>(40, 3);
  auto ids = drawn_below<int>(40, 700);
  ids.mutate([](auto values) {
    values[300] = -2;
    values[650] = 1'000'000'000;
  });
  const auto rows = gather(to<Cuda>(table), to<Cuda>(ids));
  const std::string expected = message_of<ValueError>([&] { gather(table, ids); });
  CHECK(expected.ends_with("-2 at position 300 is outside [0, 40)"));
  CHECK(message_of<ValueError>([&] { static_cast<void>(sum(rows).item()); }) == expected);
  CHECK(numbers(to<Cuda>(table)) == numbers(table));

  scatter_add(to<Cuda>(table), to<Cuda>(ids), rows);
  CHECK_FAILS(ValueError, "scatter_add: ", cuda::synchronize());
  scatter(to<Cuda>(table), to<Cuda>(ids), rows);
  CHECK_FAILS(ValueError, "scatter: ", cuda::synchronize());
}

TEST_CASE("integer faults are reported") {
  const auto x = to<Cuda>(vector_of({4, 0, -1}));
  CHECK_FAILS(ValueError, "floor_div: integer division by zero", floor_div(x, x).to_vector());
  CHECK_FAILS(ValueError, "floor_mod: integer division by zero", floor_mod(x, x).to_vector());
  CHECK_FAILS(ValueError, "pow: an integer was raised to a negative power", pow(x, x).to_vector());
}

TEST_CASE("running out of memory names the sizes, and the program goes on") {
  const std::size_t before = cuda::memory_use().in_use;
  CHECK_FAILS(DeviceError,
              "cuda: out of memory on " + cuda::device_name() + ": 4398046511104 bytes are wanted",
              zeros<float, Shape<dynamic>, Cuda>(Index{1} << 40U) + 1);
  CHECK(cuda::memory_use().in_use == before);
  CHECK(sum(ones<float, Shape<3>, Cuda>()).item() == 3);
}

TEST_CASE("freed memory is kept for reuse until it is released") {
  cuda::release_cached_memory();
  const cuda::MemoryUse before = cuda::memory_use();
  CHECK(before.cached == 0);
  {
    const auto x = ones<float, Shape<1024>, Cuda>();
    CHECK(cuda::memory_use().in_use == before.in_use + 4096);
  }
  CHECK(cuda::memory_use().in_use == before.in_use);
  CHECK(cuda::memory_use().cached == 4096);
  CHECK(cuda::memory_use().peak >= before.in_use + 4096);
}

TEST_CASE("cached memory makes way for a tensor of another size, within a graph too",
          "[emulated]") {
  cuda::release_cached_memory();
  const Setting small(emulation().memory, cuda::memory_use().in_use + (std::size_t{1} << 20U));
  const auto total = [](Index count) { return sum(ones<float, Shape<dynamic>, Cuda>(count)); };
  CHECK(cuda::Graph()([&] { return total(150'000) + total(190'000); }).item() == 340'000);
}

TEST_CASE("an upload may be larger than the pinned memory, and its source may change at once") {
  auto x = counting<int, Shape<dynamic>>(10'000'001);
  const auto expected = x.to_vector();
  const auto moved = to<Cuda>(x);
  x.mutate([](auto values) { std::ranges::fill(values, 0); });
  CHECK((moved.to_vector() == expected));
}

TEST_CASE("a graph may upload, read, nest and throw") {
  cuda::Graph graph;
  auto total = zeros<float, Shape<2>, Cuda>();
  for (const float amount : {1.0F, 2.0F, 4.0F}) {
    const float seen = graph([&] {
      total = total + to<Cuda>(vector_of({amount, -amount}));
      const float first = total.at(0);
      cuda::Graph()([&] { total = total * 2; });
      return first;
    });
    CHECK(2 * seen == total.at(0));
  }
  CHECK(total.to_vector() == std::vector{24.0F, -24.0F});
  CHECK(graph.launch_count() == 6);
  CHECK(graph.build_count() == 2);

  const auto fails = [&] {
    total = total + 1;
    reshape<Shape<dynamic, 3>>(with_shape<Shape<dynamic>>(total), 1);
  };
  CHECK_THROWS_AS(graph(fails), ShapeError);
  CHECK(total.at(0) == 25);
}

TEST_CASE("threads share the GPU") {
  std::vector<float> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (float& total : totals) {
      threads.emplace_back([&total] {
        for (int i = 0; i < 20; ++i) total += sum(to<Cuda>(ones<float, Shape<100>>()) * 2).item();
      });
    }
  }
  CHECK(totals == std::vector<float>(4, 4000));
}

TEST_CASE("a process keeps the GPU that it chose", "[.][emulated][fresh]") {
  CHECK(cuda::device_count() == 2);
  CHECK_FAILS(DeviceError, "GPU 2 is outside [0, 2)", cuda::set_device(2));
  cuda::set_device(1);
  CHECK(cuda::device_name() == "emulated GPU 1");
  CHECK_FAILS(DeviceError, "already uses GPU 1, and cannot move to 0", cuda::set_device(0));
}

TEST_CASE("with no GPU a program starts, and each use says why it cannot go on", "[.][no_gpu]") {
  CHECK(cuda::device_count() == 0);
  const char* cause =
      dlopen("libcuda.so.1", RTLD_LAZY) == nullptr ? "no NVIDIA driver is installed" : "driver";
  CHECK_FAILS(DeviceError, cause, to<Cuda>(scalar(1.0F)));
  CHECK_FAILS(DeviceError, cause, cuda::set_device(0));
  CHECK_FAILS(DeviceError, cause, cuda::synchronize());
  CHECK_FAILS(DeviceError, "finds no GPU", detail::gpu::check(cudaErrorNoDevice, "starting"));
}
