#include "code/program.hpp"

#include <set>

#include "code/names.hpp"
#include "limits.hpp"
#include "values/value.hpp"

namespace importer {

std::string type_of(DataType dtype) {
  if (dtype == DataType::float32) return "float";
  if (dtype == DataType::float64) return "double";
  const std::string name(tfdsl::name_of(dtype));
  return is_integer(dtype) ? "std::" + name + "_t" : name;
}

std::string Expression::type() const {
  if (kind == Kind::size) return "Index";
  if (kind == Kind::mode) return "Mode";
  return fmt::format("Tensor<{}, {}, Device>", type_of(dtype), shape_of(dims));
}

Program::Program() = default;
Program::~Program() = default;

void Program::spend() {
  if (++spent_ > max_values)
    throw PastLimit(fmt::format("it is past the limit of {} values", max_values));
}

Expression* Program::add(Expression expression) {
  spend();
  Expression** known = nullptr;
  if (!expression.is_parameter() && expression.kind != Kind::function && !expression.is_random) {
    known = &known_[fmt::format("{} {} {} {}", expression.text, fmt::ptr(expression.field),
                                expression.part,
                                listed(expression.operands.map(std::mem_fn(&Expression::id))))];
    if (*known != nullptr && regions_.contains((*known)->region)) return *known;
  }
  expression.program = this;
  expression.id = std::ssize(expressions_) + 1;
  expression.scope = scope;
  expression.region = regions_.back();
  Expression* const added = &expressions_.emplace_back(std::move(expression));
  if (known != nullptr) *known = added;
  return added;
}

Expression* Program::index(const Size& size) {
  const auto number = size.number();
  return number ? add({.kind = Kind::size, .text = literal(DataType::int64, *number)})
                : size.expression();
}

Size Program::dim(Expression* tensor, Index axis) {
  return Size(add({.kind = Kind::size,
                   .text = fmt::format("$0.dim({})", axis),
                   .operands = {tensor},
                   .binding = Binding::member,
                   .is_natural = true}));
}

Expression* Program::mode() {
  if (mode_ == nullptr) {
    mode_ = add({.kind = Kind::mode, .hint = "mode"});
    mode_->region = 0;
  }
  return mode_;
}

Field* Program::field(const std::string& key, Field field) {
  return &fields_.emplace(key, std::move(field)).first->second;
}

const Facts* Program::keep(Facts facts) {
  spend();
  if (facts.constant && facts.constant->bytes.use_count() == 1)
    constant_bytes_ += std::ssize(*facts.constant->bytes);
  if (constant_bytes_ > max_data_bytes) {
    throw PastLimit(fmt::format("its constants are past the limit of {} bytes", max_data_bytes));
  }
  return values_.emplace_back(std::make_unique<Facts>(std::move(facts))).get();
}

Index Program::begin_region() {
  regions_.push_back(++last_region_);
  return std::ssize(expressions_);
}

Index Program::end_region() {
  const Index region = regions_.back();
  regions_.pop_back();
  return region;
}

Expressions needed_for(const Expressions& results,
                       const std::function<bool(const Expression*)>& is_given) {
  Expressions order;
  std::set<const Expression*> seen;
  Sequence<std::pair<Expression*, Index>> open;
  const auto visit = [&](Expression* own) {
    if (!seen.insert(own).second) return;
    open.emplace_back(own, is_given && is_given(own) ? own->operands.count() : 0);
  };
  for (Expression* const result : results) {
    for (visit(result); !open.empty();) {
      auto& [own, next] = open.back();
      if (next < own->operands.count()) {
        visit(own->operands[next++]);
      } else {
        order.push_back(own);
        open.pop_back();
      }
    }
  }
  return order;
}

}  // namespace importer
