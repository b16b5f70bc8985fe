#pragma once

// A kernel is printed for each formula and each way of reading its inputs.

#include <span>

#include "tfdsl/backend/cuda/kernels/print.hpp"
#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail::gpu {

/// The types of a `Map`.
struct MapTypes {
  DataType computed;
  std::span<const DataType> inputs;
  std::span<const DataType> outputs;
  void (*add_formula)(const void* program, Formulas& formulas);
};

/// A `Map` as the bytes of a `Part`, and the source that reads them.
class MapPart {
 public:
  template <class C, class... Ins, class... Outs, class Program>
  explicit MapPart(const Map<C, Pack<Ins...>, Pack<Outs...>, Program>& job) {
    static constexpr DataType inputs[] = {data_type<Ins>...};
    static constexpr DataType outputs[] = {data_type<Outs>...};
    static constexpr MapTypes types{data_type<C>, inputs, outputs,
                                    [](const void* program, Formulas& formulas) {
                                      formulas.add_formula(*static_cast<const Program*>(program));
                                    }};
    describe(types, &job.program, job.extents, job.inputs, job.outputs);
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index blocks() const { return divide_up(count_, lanes_ * block_threads); }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  [[nodiscard]] bool shares_kernel_with(const MapPart& other) const {
    return types_ == other.types_ && readings_ == other.readings_ && lanes_ == other.lanes_;
  }

  [[nodiscard]] Variant variant(Index reach, std::size_t capacity) const {
    std::uint64_t detail = capacity;
    for (const Reading reading : readings_)
      detail = detail * 8 + static_cast<std::uint64_t>(reading);
    return {types_->computed,
            reach,
            lanes_,
            DataType::int64,
            [this, capacity] { return print(capacity); },
            types_,
            detail};
  }

 private:
  /// `rows` and `columns` are broadcast: consecutive along the last axis, or the same along it.
  enum class Reading : std::uint8_t { unused, whole, single, rows, columns };

  [[gnu::noinline]] void describe(const MapTypes& types, const void* program,
                                  const Extents& extents, const MapInput* inputs,
                                  void* const* outputs) {
    types_ = &types;
    count_ = extents.count();
    if (count_ == 0) return;
    bytes_.reserve(256);
    put(Index{0});
    put(count_);
    for (std::size_t i = 0; i < types.outputs.size(); ++i) put_tensor(outputs[i], types.outputs[i]);
    for (std::size_t i = 0; i < types.inputs.size(); ++i) {
      if (inputs[i].data == nullptr) continue;
      put_tensor(inputs[i].data, types.inputs[i]);
      readings_[i] = put_reading(*inputs[i].extents, extents);
    }
    if (common_size(lanes_, multiple_) < lanes_) lanes_ = 1;
    types.add_formula(program, formulas_);
    for (const Term& term : formulas_.terms) {
      if (term.kind != Term::Kind::number) continue;
      if (dtype_of(term) == term.dtype) {
        put(term.address, static_cast<std::size_t>(term.value),
            static_cast<std::size_t>(term.value));
      } else {
        put(static_cast<float>(*static_cast<const double*>(term.address)));
      }
    }
    put(this, 0, widest_load);
  }

  /// Most GPUs are slow to round a double.
  [[nodiscard]] DataType dtype_of(const Term& number) const {
    const bool narrows = number.dtype == DataType::float64 && types_->computed == DataType::float32;
    return narrows ? DataType::float32 : number.dtype;
  }

  void put(const void* value, std::size_t size, std::size_t alignment) {
    const std::size_t start = round_up_bytes(bytes_.size(), alignment);
    bytes_.resize(start + size);
    std::memcpy(bytes_.data() + start, value, size);
  }

  template <class X>
  void put(const X& value) {
    put(static_cast<const void*>(&value), sizeof(X[1]), alignof(X));
  }

  void put_tensor(const void* data, DataType dtype) {
    put(data);
    lanes_ = std::min(lanes_, widest_load / size_of(dtype));
    multiple_ = common_size(multiple_, std::bit_cast<Index>(data) / size_of(dtype));
  }

  Reading put_reading(const Extents& own, const Extents& extents) {
    if (own.count() == count_) return Reading::whole;
    if (own.count() == 1) return Reading::single;
    const Layout layout = collapse(broadcast_layout(own, extents));
    put(View(layout));
    multiple_ = common_size(multiple_, layout.extents.back());
    return layout.strides.back() == 1 ? Reading::rows : Reading::columns;
  }

  [[nodiscard]] std::string print_fields() const {
    std::string fields;
    for (int i = 0; const DataType dtype : types_->outputs)
      fields += fmt::format("  {}* output{};\n", dtype, i++);
    for (std::size_t i = 0; i < types_->inputs.size(); ++i) {
      if (readings_[i] == Reading::unused) continue;
      fields += fmt::format("  const {}* input{};\n", types_->inputs[i], i);
      if (readings_[i] >= Reading::rows) fields += fmt::format("  View view{};\n", i);
    }
    for (int i = 0; const Term& term : formulas_.terms) {
      if (term.kind == Term::Kind::number)
        fields += fmt::format("  {} number{};\n", dtype_of(term), i++);
    }
    return fields;
  }

  [[nodiscard]] std::string print(std::size_t capacity) const {
    constexpr const char* loads[] = {
        "", "    x{0} = load(part.input{0} + first, left);\n",
        "    x{0} = repeat(*part.input{0});\n",
        "    x{0} = load(part.input{0} + part.view{0}.offset(first), lanes);\n",
        "    x{0} = repeat(part.input{0}[part.view{0}.offset(first)]);\n"};
    std::string before;
    std::string reads;
    Printer::Names arguments;
    for (std::size_t i = 0; i < types_->inputs.size(); ++i) {
      if (readings_[i] != Reading::unused)
        before += fmt::format("  Lanes<{}> x{};\n", types_->inputs[i], i);
      reads += fmt::format(fmt::runtime(loads[static_cast<int>(readings_[i])]), i);
      arguments.push_back(fmt::format("convert<C>(x{}.at[lane])", i));
    }
    Printer printer;
    const Printer::Names results = printer.print(formulas_, arguments);
    std::string within = printer.statements();
    std::string after;
    for (std::size_t i = 0; i < results.size(); ++i) {
      before += fmt::format("  Lanes<{}> y{};\n", types_->outputs[i], i);
      within +=
          fmt::format("    y{}.at[lane] = convert<{}>({});\n", i, types_->outputs[i], results[i]);
      after += fmt::format("  store(part.output{0} + first, y{0}, left);\n", i);
    }
    return fmt::format(R"({}
constexpr int capacity = {};

struct alignas(16) Part {{
  int64 first_block, count;
{}}};
static_assert(sizeof(Part) == {});

__forceinline__ void evaluate(const Part& part, I first, I left, Fault* fault) {{
{}  const auto read = [&](I left) {{
{}  }};
  // With no branch between them, all the loads are under way at once.
  left >= lanes ? read(lanes) : read(left);
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {{
{}  }}
{}}}
)",
                       functions_for(types_->computed), capacity, print_fields(), bytes_.size(),
                       before, reads, within, after);
  }

  const MapTypes* types_ = nullptr;
  /// Only the kinds of its terms outlive the map.
  Formulas formulas_;
  std::array<Reading, max_map_inputs> readings_{};
  Index count_ = 0;
  Index lanes_ = widest_load;
  /// A number of elements that divides every address and every broadcast row.
  Index multiple_ = widest_load;
  PoolVector<std::byte> bytes_;
};

}  // namespace tfdsl::detail::gpu
