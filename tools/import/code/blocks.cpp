#include "code/blocks.hpp"

#include <set>

#include "code/printer.hpp"

namespace importer {
namespace {

using Set = std::set<const Expression*>;

/// Each takes a pass over the whole program, so those past it stay in line.
constexpr Index max_blocks = 1024;

bool starts_with(const Path& path, const Path& start) {
  return std::ranges::mismatch(path, start).in2 == start.end();
}

/// The expressions that the results need, as they are now.
struct Live {
  Expressions all;
  /// A result has a null one.
  std::map<const Expression*, Expressions> users;

  explicit Live(const Expressions& results) : all(needed_for(results)) {
    for (Expression* const own : all) {
      for (const Expression* const operand : own->operands) users[operand].push_back(own);
    }
    for (const Expression* const result : results) users[result].push_back(nullptr);
  }

  [[nodiscard]] bool is_used_outside(const Expression* own, const Set& members) const {
    return std::ranges::any_of(users.at(own),
                               [&](const Expression* user) { return !members.contains(user); });
  }
};

/// The expressions in a module, without those that others share and that use none of its fields.
Set members_of(const Live& live, const Path& path) {
  Set members;
  Set after_fields;
  for (const Expression* const own : live.all) {
    if (own->is_parameter() || !starts_with(own->scope, path) ||
        (own->kind == Kind::size && own->operands.empty()))
      continue;
    members.insert(own);
    const auto is_after = [&](const Expression* operand) { return after_fields.contains(operand); };
    if (own->field != nullptr || std::ranges::any_of(own->operands, is_after))
      after_fields.insert(own);
  }
  for (auto own = live.all.rbegin(); own != live.all.rend(); ++own) {
    if (!after_fields.contains(*own) && live.is_used_outside(*own, members)) members.erase(*own);
  }
  return members;
}

/// Whether one call can stand for them: no field is shared, and nothing leaves and comes back.
bool is_closed(const Live& live, const Set& members) {
  std::set<const Field*> fields;
  for (const Expression* const own : members) {
    if (own->region != 0 || own->kind == Kind::function) return false;
    if (own->field != nullptr) fields.insert(own->field);
  }
  Set later;
  for (const Expression* const own : live.all) {
    const bool is_member = members.contains(own);
    if (!is_member && fields.contains(own->field)) return false;
    for (const Expression* const operand : own->operands) {
      if (is_member && later.contains(operand)) return false;
      if (is_member != members.contains(operand) && operand->kind == Kind::tuple) return false;
      if (!is_member && (later.contains(operand) || members.contains(operand))) later.insert(own);
    }
  }
  return fields.size() > 1;
}

/// What the members take from outside. They do their own arithmetic on sizes, and take a size that
/// one of their tensors has from there.
void add_parameters(Module& module, const Set& members) {
  const auto is_given = [&](const Expression* own) {
    const bool is_arithmetic = own->kind == Kind::size && !own->is_parameter() && own->part < 0 &&
                               own->field == nullptr && own->binding != Binding::member;
    return !members.contains(own) && !is_arithmetic;
  };
  Expressions given = needed_for(module.results, is_given);
  std::erase_if(given, std::not_fn(is_given));
  for (const Kind kind : {Kind::tensor, Kind::size, Kind::mode}) {
    for (Expression* const own : given) {
      if (own->kind != kind) continue;
      const auto has_it = [&](const Expression* other) { return other->dims.contains(Size(own)); };
      const auto holder = std::ranges::find_if(module.parameters, has_it);
      if (holder == module.parameters.end()) {
        module.parameters.push_back(own);
      } else {
        module.sizes[own] = {*holder, (*holder)->dims.find(Size(own))};
      }
    }
  }
}

class Outliner {
 public:
  Outliner(Program& program, const Expressions& results, Names& names)
      : program_(program), results_(results), names_(names) {}

  Path run() {
    // The numbers of the blocks in each list, with the innermost lists first.
    std::map<std::pair<Index, Path>, std::set<Index>> lists;
    for (const Expression* const own : needed_for(results_)) {
      for (Index k = 0; k < own->scope.count(); ++k) {
        if (is_index(own->scope[k]))
          lists[{-k, own->scope.part(0, k)}].insert(std::stoll(own->scope[k]));
      }
    }
    Index tried = 0;
    for (const auto& [list, numbers] : lists) {
      if (numbers.size() == 1) continue;
      tried += std::ssize(numbers);
      if (tried <= max_blocks) outline_list(list.second, numbers);
    }
    return structs_;
  }

 private:
  struct Block {
    Index number;
    Expression* call;
  };

  void outline_list(const Path& list, const std::set<Index>& numbers) {
    Sequence<Sequence<Block>> runs;
    for (const Index number : numbers) {
      Expression* const call = outline(list, list + Path{fmt::to_string(number)});
      if (call == nullptr) continue;
      if (runs.empty() || runs.back().back().call->field->type != call->field->type)
        runs.emplace_back();
      runs.back().push_back({number, call});
    }
    for (const auto& alike : runs) {
      if (alike.count() == 1) continue;
      const bool is_all =
          alike.count() == std::ssize(numbers) && alike.back().number == alike.count() - 1;
      const Path range{fmt::to_string(alike[0].number), fmt::format("to_{}", alike.back().number)};
      Path path = list.empty() ? Path{"blocks"} : list;
      if (!is_all) path.back() += fmt::format("_{}", fmt::join(range, "_"));
      gather_in_array(alike.map(std::mem_fn(&Block::call)), path);
    }
  }

  /// The call that now stands for the block, or null.
  Expression* outline(const Path& list, const Path& path) {
    const Live live(results_);
    const Set members = members_of(live, path);
    if (!is_closed(live, members)) return nullptr;
    Module module{.name = "Block", .parameters = {}, .results = {}, .path = path};
    for (Expression* const own : live.all) {
      if (members.contains(own) && live.is_used_outside(own, members))
        module.results.push_back(own);
    }
    // In the order in which they were made, which is the same for blocks that are alike.
    std::ranges::sort(module.results, {}, &Expression::id);
    add_parameters(module, members);
    Printed printed = print_module(module, names_);

    const Path places =
        counting(0, module.parameters.count()).map([](Index k) { return fmt::format("${}", k); });
    program_.scope = list;
    Field* const field =
        program_.field(fmt::format("block {}", listed(path)),
                       {.path = path, .type = type_for(module, printed.text, list) + "<Device>"});
    for (auto& [name, stored] : printed.tensors) field->tensors['.' + name] = std::move(stored);
    Expression call{.kind = Kind::tuple,
                    .text = fmt::format("@({})", listed(places)),
                    .operands = module.parameters,
                    .field = field};
    if (module.results.count() == 1) return replace(module.results[0], call);
    call.part_count = module.results.count();
    Expression* const all = program_.add(call);
    for (Index k = 0; k < call.part_count; ++k)
      replace(module.results[k], {.operands = {all}, .part = k});
    return all;
  }

  /// Changes how a value is computed, and keeps what it is.
  Expression* replace(Expression* value, const Expression& by) const {
    value->text = by.text;
    value->operands = by.operands;
    value->field = by.field;
    value->part = by.part;
    value->carried = by.carried;
    value->binding = Binding::call;
    value->scope = program_.scope;
    return value;
  }

  std::string type_for(Module module, const std::string& text, Path list) {
    std::string& name = types_[text];
    if (!name.empty()) return name;
    std::erase_if(list, is_index);
    name = names_.take(camel_case(list.empty() ? "" : list.back()) + "Block", "Block");
    module.name = name;
    structs_.push_back(print_module(module, names_).text);
    return name;
  }

  /// The operand in which each call takes the result of the one before, if that is all that
  /// differs.
  [[nodiscard]] Index carried_by(const Expressions& calls) const {
    const Live live(results_);
    const Index carried = calls[1]->operands.find(calls[0]);
    for (Index k = 1; k < calls.count(); ++k) {
      if (carried == calls[k]->operands.count() || live.users.at(calls[k - 1]).count() != 1 ||
          calls[k]->operands != calls[0]->operands.with(carried, calls[k - 1])) {
        return -1;
      }
    }
    return carried;
  }

  void gather_in_array(const Expressions& calls, const Path& path) {
    Field* const array = program_.field(
        fmt::format("array {}", listed(calls[0]->field->path)),
        {.path = path,
         .type = fmt::format("std::array<{}, {}>", calls[0]->field->type, calls.count())});
    for (Index k = 0; k < calls.count(); ++k) {
      for (const auto& [name, stored] : calls[k]->field->tensors)
        array->tensors[fmt::format(".{}{}", k, name)] = stored;
    }
    if (const Index carried = carried_by(calls); carried >= 0) {
      replace(calls.back(), {.text = calls[0]->text,
                             .operands = calls[0]->operands,
                             .field = array,
                             .carried = carried});
      return;
    }
    for (Index k = 0; k < calls.count(); ++k) {
      calls[k]->field = array;
      calls[k]->text.insert(1, fmt::format("[{}]", k));
    }
  }

  Program& program_;
  const Expressions& results_;
  Names& names_;
  std::map<std::string, std::string> types_;
  Path structs_;
};

}  // namespace

Path outline_blocks(Program& program, const Expressions& results, Names& names) {
  return Outliner(program, results, names).run();
}

}  // namespace importer
