#include <windows.h>

#include <tfdsl/array.hpp>
#include <tfdsl/data.hpp>
#include <tfdsl/debug.hpp>
#include <tfdsl/graph.hpp>
#include <tfdsl/io.hpp>
#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/packed.hpp>
#include <tfdsl/signal.hpp>

#include "support/test.hpp"

TEST_CASE(
    "tensors, gradients and errors pass through a DLL, which may be freed after it used threads") {
  using Rows = Floats<dynamic, dynamic>;
  const HMODULE plugin = LoadLibraryW(L"plugin.dll");
  REQUIRE(plugin != nullptr);
  const auto square_of =
      std::bit_cast<void (*)(const Rows&, Rows&)>(GetProcAddress(plugin, "square_of"));
  const auto squared = [&](const Rows& x) {
    Rows result;
    square_of(x, result);
    return result;
  };
  const Rows x = ones<float, Rows::shape_type>(300, 300);
  const Rows kept = squared(x);
  CHECK(grad([&](const Rows& own) { return sum(squared(own)); }, x).at(7, 9) == 600);
  CHECK_FAILS(ShapeError, "it is not square", squared(ones<float, Rows::shape_type>(2, 3)));
  CHECK(FreeLibrary(plugin) != 0);
  Sleep(100);
  CHECK(kept.at(299, 0) == 300);
}
