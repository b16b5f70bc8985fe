#pragma once

// The boundary of the library `tfdsl::kernels`: tables of the CPU's primitives, by dtype. Each
// member means what its namesake in cpu/ says.

#include <atomic>
#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "tfdsl/backend/api/map_loop.hpp"
#include "tfdsl/backend/api/multiplication.hpp"
#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/compiled/formula_key.hpp"
#include "tfdsl/formula/functions.hpp"
#include "tfdsl/types/data_type.hpp"
#include "tfdsl/types/type_list.hpp"

namespace tfdsl::detail::library {

template <class Result, class... Arguments>
using Kernel = Result (*)(On<Cpu>, Arguments...);

template <class T>
struct Moves {
  Kernel<void, T*, Index, const T&> fill;
  Kernel<void, const T*, const Layout&, T*> read_view;
  Kernel<void, const T*, T*, const Layout&> write_view;
  Kernel<void, std::span<const Columns<T>>, Index, T*> join_columns;
  Kernel<void, const IndexedRows<T>&> put_rows;
  Kernel<bool, const IndexedRows<T>&> gather_rows;
};

/// A `Map` with its dtypes as values, and a loop for its formulas.
template <class C>
struct MapJob {
  cpu::MapLoop<C> loop;
  const void* formulas;
  std::span<const DataType> input_types;
  std::span<const DataType> output_types;
  const Extents& extents;
  const MapInput* inputs;
  void* const* outputs;
  bool may_flush;
};

template <class C>
struct Maps {
  void (*run)(const MapJob<C>&);
  bool (*run_small)(cpu::MapLoop<C>, const void* formulas, const Extents&,
                    std::span<const MapInput>, std::span<void* const> outputs);
};

template <class C>
struct Loops {
  /// Null for formulas that the library has no loop for.
  cpu::MapLoop<C> (*find)(FormulaKey);
};

template <class Function, class T>
struct Folds {
  Kernel<void, const Fold<T>&, T> reduce;
};

template <class T>
struct Sums : Folds<formula::Add, T>, Folds<formula::Multiply, T> {
  Kernel<void, const Scan<T>&> scan;
  Kernel<void, const IndexedRows<T>&> scatter_add_rows;
};

template <class T>
struct Products {
  Kernel<void, const Product<T>&> gemm;
  Kernel<void, const Convolution<T>&, const T*, const T*, T*> convolve;
};

template <class T>
struct Extremes : Folds<formula::Maximum, T>, Folds<formula::Minimum, T> {
  Kernel<void, const Windows&, const T*, T*> max_windows;
};

template <class T>
struct Searches {
  Kernel<void, const Fold<T, Index>&> argmax;
  Kernel<void, const Fold<T, Index>&> argmin;
  Kernel<void, const Fold<T, Index>&, Index, bool> sort_positions;
};

template <class T>
struct Sources {
  Kernel<void, T*, Index, Wide<T>, Wide<T>> count_from;
  Kernel<void, const RandomFill<T>&> random_fill;
};

template <class T>
struct Networks {
  Kernel<void, const Windows&, const T*, const T*, const T*, T*> max_windows_gradient;
  Kernel<void, const Windows&, const T*, const T*, Index*> find_in_windows;
  Kernel<void, const SoftmaxRows<T>&, bool> softmax_rows;
  Kernel<void, const SoftmaxRows<T>&, const T*> softmax_gradient_rows;
  Kernel<void, const SoftmaxRows<T>&, const Index*> cross_entropy_rows;
  Kernel<void, const SoftmaxRows<T>&, const Index*, const T*> cross_entropy_gradient_rows;
  Kernel<void, const NormRows<T>&, const T*, T*> normalize_rows;
  Kernel<void, const NormRows<T>&, const T*, T*, T*> normalize_gradient_rows;
  Kernel<void, const Attention<T>&, const AttentionParts<const T>&, T*> attend;
  Kernel<void, const Attention<T>&, const AttentionParts<const T>&, const T*,
         const AttentionParts<T>&>
      attend_gradient;
  Kernel<void, const RecurrentSteps<T>&, const T*, T*> recur;
  Kernel<void, const RecurrentSteps<T>&, const RecurrentGradient<T>&> recur_gradient;
};

struct IndicesAndMasks : Folds<formula::And, bool>, Folds<formula::Or, bool> {
  Kernel<void, const IndexCheck&> check_range;
  Kernel<void, const bool*, Index, Index*> find_all;
  Kernel<void, const Index*, Index, Index, Index*, Index*> sort_by_id;
  Kernel<void, const Index*, Index, Index, Index*, Index> invert_indices;
  Kernel<Index, Index*, Index, Index*> group_indices;
  Kernel<void, const RandomFill<bool>&> toss_coins;
};

template <class T>
struct Solvers {
  Kernel<Index, const Systems<T>&> factor_cholesky;
  Kernel<Index, const Systems<T>&, bool> solve_triangular;
  Kernel<Index, const Systems<T>&> solve_general;
  Kernel<Index, const Systems<T>&> find_pivots;
};

template <class T>
struct Factorings {
  Kernel<Index, const Factoring<T>&> decompose;
};

template <class T>
struct Transforms {
  Kernel<void, const Fourier<T>&> fourier_rows;
};

template <class... Tables>
struct Group : Tables... {};

template <class Types, template <class> class Table>
struct TablesOf;
template <class... Ts, template <class> class Table>
struct TablesOf<TypeList<Ts...>, Table> : std::type_identity<Group<Table<Ts>...>> {};

/// Each of the tables, for each of the dtypes.
template <class Types, template <class> class... Tables>
using Each = Group<typename TablesOf<Types, Tables>::type...>;

// A program links only the parts that it uses. These are compiled for each instruction set:

using Floats = TypeList<float, double>;
using CommonIntegers = TypeList<std::int32_t, std::int64_t>;
/// The types in which the library has loops for formulas.
using LoopTypes = Join<Join<Floats, CommonIntegers>, TypeList<bool>>;

struct FloatPart
    : Group<Each<Floats, Moves, Maps, Sums, Products, Extremes, Networks, Transforms>> {};
struct LoopPart : Group<Each<LoopTypes, Loops>> {};
struct NarrowPart {
  /// By the format.
  Kernel<PackedProduct> packed_product[std::size(format_facts)];
  Kernel<cpu::RoundedProduct> mixed_product;
  Kernel<void, const Product<bfloat16>&> gemm_bfloat16;
  Kernel<void, const Product<float16>&> gemm_float16;
  Kernel<void, const cpu::ByteProduct&> gemm_bytes;
};
/// These stop at AVX2, since each copy of Eigen's products takes long to compile.
struct SolverPart : Group<Each<Floats, Solvers>> {};

// And these for the plainest:

using RareIntegers = Difference<IntegerTypes, CommonIntegers>;

struct CommonPart : Group<Each<Join<CommonIntegers, TypeList<bool>>, Moves, Maps, Searches>,
                          Each<CommonIntegers, Sums, Extremes, Sources>,
                          Each<Floats, Searches, Sources>, IndicesAndMasks> {};
struct RarePart : Group<Each<RareIntegers, Moves, Maps, Sums, Extremes, Searches, Sources>,
                        Each<TypeList<float16, bfloat16>, Moves, Searches, Sources>,
                        Each<ComplexTypes, Moves, Maps, Sums>,
                        Each<TypeList<std::string, ResourceHandle, Variant>, Moves>> {};
struct RareProductPart : Group<Each<Join<SignedIntegerTypes, ComplexTypes>, Products>> {};
struct ComplexSolverPart : Group<Each<ComplexTypes, Solvers>> {};
struct FactoringPart : Group<Each<TypeList<double, std::complex<double>>, Factorings>> {};

/// A part as it is compiled for this processor. It throws if TFDSL_SIMD is not valid.
template <class Part>
[[gnu::cold]] const Part& chosen();

template <class Table, class... Parts>
using PartWith = FirstNonVoid<std::conditional_t<std::is_base_of_v<Table, Parts>, Parts, void>...>;

/// A static with a guard would take a lock, which a run in an arena must not.
template <class Part>
inline constinit std::atomic<const Part*> known_part{nullptr};

template <class Table>
[[gnu::always_inline]] inline const Table& table() {
  using Part = PartWith<Table, FloatPart, LoopPart, NarrowPart, SolverPart, CommonPart, RarePart,
                        RareProductPart, ComplexSolverPart, FactoringPart>;
  const Part* part = known_part<Part>.load(std::memory_order_relaxed);
  if (part == nullptr) known_part<Part> = part = &chosen<Part>();
  return *part;
}

/// The name of the instruction set that was chosen.
const char* chosen_simd_name();

}  // namespace tfdsl::detail::library
