// A tensor where one of another type is wanted.

#include "prelude.hpp"

Floats<3, 2> wrong_result(const Floats<2, 3>& x) {
#ifdef WRONG_RESULT  // ShapesMustMatch<Shape<2, 3>, Shape<3, 2>>
  return relu(x);
#else
  return transpose(relu(x));
#endif
}

auto unchecked_size(const Floats<dynamic, 8>& x) {
#ifdef UNCHECKED_SIZE  // ShapeMustBeChangedBy_with_shape<Shape<Dynamic, 8>, Shape<32, 8>>
  const Floats<32, 8> rows = x;
#else
  const Floats<32, 8> rows = with_shape<Shape<32, 8>>(x);
#endif
  return sum(rows);
}

Floats<dynamic, 8> forgotten_name(const Floats<batch, 8>& x) {
#ifdef FORGOTTEN_NAME  // ShapeMustBeChangedBy_with_shape<Shape<Batch, 8>, Shape<Dynamic, 8>>
  return x;
#else
  return with_shape<Shape<dynamic, 8>>(x);
#endif
}

void wrong_assignment(Floats<3>& y, const Doubles<3>& x) {
#ifdef WRONG_ASSIGNMENT  // DtypesMustMatch<double, float>
  y = x;
#else
  y = cast<float>(x);
#endif
}

void assigned_shape(Floats<batch, 3>& y, const Floats<steps, 3>& x) {
#ifdef ASSIGNED_SHAPE  // ShapesMustMatch<Shape<Steps, 3>, Shape<Batch, 3>>
  y = x;
#else
  y = rename_dim<steps, batch>(x);
#endif
}

Floats<3> returned_dtype(const Doubles<3>& x) {
#ifdef RETURNED_DTYPE  // DtypesMustMatch<double, float>
  return x;
#else
  return cast<float>(x);
#endif
}

Floats<3> wrong_device([[maybe_unused]] const OnGpu<3>& x) {
#ifdef WRONG_DEVICE  // DevicesMustMatch<Cuda, Cpu>
  return x;
#else
  return {};
#endif
}

auto wrong_argument(float (*score)(Floats<3, 2>), const Floats<2, 3>& x) {
#ifdef WRONG_ARGUMENT  // <2, 3>; <3, 2>; g++: ShapesMustMatch<Shape<2, 3>, Shape<3, 2>>
  return score(x);
#else
  return score(transpose(x));
#endif
}

// WRONG_REFERENCE is reported in parts

auto wrong_reference(const Net& net, const Floats<32, 8>& x) {
#ifdef WRONG_REFERENCE  // <32,; g++: ShapeMustBeChangedBy_with_shape<Shape<32, 8>, Shape<Batch, 8>>
  return net(x);
#else
  return net(with_shape<Shape<batch, 8>>(x));
#endif
}

auto values_of_a_temporary(const Floats<3>& x) {
#ifdef VALUES_OF_A_TEMPORARY  // TemporaryMustBeReadBy_to_vector
  return relu(x).values().front();
#else
  return relu(x).to_vector().front();
#endif
}
