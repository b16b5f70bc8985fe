// Mistakes with the ops of <tfdsl/linalg.hpp>, <tfdsl/signal.hpp> and <tfdsl/layers.hpp>.

#include <tfdsl/layers.hpp>
#include <tfdsl/linalg.hpp>
#include <tfdsl/signal.hpp>

#include "prelude.hpp"

auto determinant(const Floats<2, 3>& a) {
#ifdef DET_OF_AN_OBLONG  // SquareMatrices; Shape<2, 3>
  return det(a);
#else
  return det(matmul(a, transpose(a)));
#endif
}

auto singular_values([[maybe_unused]] const OnGpu<2, 3>& on_gpu, const Floats<2, 3>& on_cpu) {
#ifdef SVD_ON_GPU  // DeviceHasSolvers
  return svd(on_gpu);
#else
  return svd(on_cpu);
#endif
}

auto spectrum(const Ints<8>& samples) {
#ifdef RFFT_OF_INTEGERS  // OneOf; int
  return rfft(samples);
#else
  return rfft(cast<float>(samples));
#endif
}

auto inner_product(const Floats<3>& a, const Floats<4>& b) {
#ifdef DOT_OF_TWO_LENGTHS  // LastDimensionsAgree; Shape<4>
  return dot(a, b);
#else
  return outer(a, b);
#endif
}

auto robust_loss(const Floats<batch, 1>& guess, const Floats<batch>& truth) {
#ifdef HUBER_OF_A_COLUMN  // ShapesAgree
  return huber_loss(guess, truth);
#else
  return huber_loss(squeeze<1>(guess), truth);
#endif
}

auto as_vector(const Floats<2>& a, const Doubles<2>& b) {
#ifdef RAVEL_OF_TWO_DTYPES  // WeightsShareDtypeAndDevice
  return ravel(std::pair(a, b));
#else
  return ravel(std::pair(cast<double>(a), b));
#endif
}
