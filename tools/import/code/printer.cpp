#include "code/printer.hpp"

#include <charconv>
#include <set>

namespace importer {
namespace {

constexpr Index line_width = 100;
/// A longer expression gets a variable.
constexpr Index max_inline_length = 44;
/// As many as `TFDSL_FIELDS` takes.
constexpr Index max_fields = 256;

/// The words that the printer itself writes.
constexpr std::string_view own_words =
    "Device Index Mode Outputs Shape State Tensor block dynamic imported input_names nn "
    "output_names std";

std::string joined(const Path& parts) { return fmt::format("{}", fmt::join(parts, "_")); }

bool needs_parentheses(const Expression& whole, const Expression& operand, bool is_first) {
  if (whole.binding == Binding::call || operand.binding <= Binding::call) return false;
  if (whole.binding == Binding::member) return is_first;
  if (operand.binding == Binding::prefix)
    return whole.binding == Binding::prefix || whole.binding == Binding::loose;
  if (whole.binding == Binding::sum)
    return operand.binding == Binding::loose || (operand.binding == Binding::sum && !is_first);
  return whole.binding == Binding::prefix || operand.binding >= Binding::sum || !is_first ||
         whole.kind == Kind::size;
}

/// Gives each field the shortest end of its path that no other has.
void name_fields(const Sequence<Field*>& fields, const Path& outer, Names& names) {
  const auto own_path = [&](const Field* field) {
    const auto found = std::ranges::search(field->path, outer);
    return outer.empty() || found.empty() ? field->path : Path(found.end(), field->path.end());
  };
  const auto end_of = [](const Path& path, Index count) {
    return joined(path.from(std::max<Index>(path.count() - count, 0)));
  };
  std::map<std::string, std::set<Path>> owners;
  for (const Field* const field : fields) {
    const Path path = own_path(field);
    for (Index count = 1; count <= path.count(); ++count) owners[end_of(path, count)].insert(path);
  }
  for (Field* const field : fields) {
    const Path path = own_path(field);
    Index count = 1;
    while (count < path.count() &&
           (is_index(path[path.count() - count]) || owners[end_of(path, count)].size() > 1))
      ++count;
    field->name = names.take(end_of(path, count), "layer");
  }
}

std::string declarations_of(const Sequence<Field*>& fields, const std::string& owner,
                            Index indent) {
  std::string text;
  for (Index first = 0, last = 1; last <= fields.count(); ++last) {
    const Field& own = *fields[first];
    if (last < fields.count() && fields[last]->type == own.type && own.initializer.empty() &&
        fields[last]->initializer.empty())
      continue;
    const Path names = fields.part(std::exchange(first, last), last).map(std::mem_fn(&Field::name));
    text += wrapped_line(fmt::format("{} {}{}{};", own.type, listed(names),
                                     own.initializer.empty() ? "" : " = ", own.initializer),
                         indent);
  }
  return text +
         wrapped_line(fmt::format("TFDSL_FIELDS({});",
                                  listed(Path{owner} + fields.map(std::mem_fn(&Field::name)))),
                      indent);
}

class Printer {
 public:
  Printer(const Module& module, Names names) : module_(module), names_(std::move(names)) {
    std::set<const Expression*> given(module.parameters.begin(), module.parameters.end());
    for (const auto& [size, place] : module.sizes) {
      given.insert(size);
      ++uses_[place.first];
    }
    for (Expression* const own :
         needed_for(module.results, [&](const Expression* each) { return given.contains(each); })) {
      if (given.contains(own)) continue;
      regions_[own->region].push_back(own);
      names_.avoid(own->text);
      for (const Expression* const operand : own->operands) {
        // What stands in a lambda could be evaluated many times, and a member needs an owner.
        const bool is_held =
            operand->region != (own->kind == Kind::function ? own->body : own->region) ||
            (own->binding == Binding::member && operand == own->operands[0]);
        uses_[operand] += is_held ? 2 : 1;
      }
      if (own->part >= 0) parts_[{own->operands[0], own->part}] = own;
      if (own->field != nullptr && known_fields_.insert(own->field).second)
        fields_.push_back(own->field);
    }
    for (const Expression* const result : module.results) ++uses_[result];
    names_.avoid(own_words);
  }

  Printed print() {
    Printed printed;
    const Path parameters =
        module_.parameters.map([&](Expression* own) { return parameter(*own); });
    for (const auto& [size, place] : module_.sizes) {
      variables_.insert(size);
      texts_[size] = fmt::format("{}.dim({})", texts_.at(place.first), place.second);
    }
    const std::string members = declare_fields();
    for (const Field* const field : fields_) {
      for (const auto& [rest, stored] : field->tensors)
        printed.tensors[field->name + rest] = stored;
    }
    const Path types = module_.results.map(std::mem_fn(&Expression::type));
    std::string result_type = types.count() == 1 ? types[0] : "auto";
    std::string outputs;
    if (types.count() > 1 && !module_.result_names.empty()) {
      result_type = "Outputs";
      outputs = declare_outputs(types);
    }
    std::string body = statements(0, 4);
    body += returned(module_.results, result_type == "Outputs" ? "" : "std::tuple",
                     types.count() == 1, 4);
    const std::string call = fmt::format("operator()({}) const {{", listed(parameters));
    const bool fits =
        !result_type.starts_with("Tensor") || std::ssize(result_type + call) < line_width - 2;
    printed.text =
        fmt::format("template <class Device = Cpu>\nstruct {} {{\n{}{}{}\n{}{}  }}\n}};\n",
                    module_.name, members, module_.more, outputs,
                    fits ? wrapped_line(result_type + ' ' + call, 2)
                         : wrapped_line(result_type, 2) + wrapped_line(call, 2),
                    body);
    return printed;
  }

 private:
  std::string parameter(const Expression& own) {
    const std::string& name = texts_[&own] = fresh_name(own);
    const bool is_unused = !uses_.contains(&own);
    const std::string type =
        own.kind == Kind::tensor ? fmt::format("const {}&", own.type()) : own.type();
    if (own.kind == Kind::mode && !module_.result_names.empty())
      return fmt::format("Mode {} = Mode::evaluation", name);
    return is_unused ? fmt::format("{} /*{}*/", type, name) : fmt::format("{} {}", type, name);
  }

  std::string fresh_name(const Expression& own) {
    variables_.insert(&own);
    // Blocks are alike whether or not one takes an input of the model.
    const bool is_foreign =
        module_.result_names.empty() && own.is_parameter() && own.kind == Kind::tensor;
    if (!own.hint.empty() && !is_foreign) return names_.take(own.hint, "input");
    return names_.next(own.kind == Kind::size ? "n" : "x");
  }

  std::string declare_fields() {
    name_fields(fields_, module_.path, names_);
    if (fields_.count() <= max_fields) return declarations_of(fields_, module_.name, 2);
    if (fields_.count() > max_fields * max_fields)
      refuse("it is past the limit of {} layers", max_fields * max_fields);
    std::string text;
    Path parts;
    for (Index first = 0; first < fields_.count(); first += max_fields) {
      const auto some = fields_.part(first, std::min(first + max_fields, fields_.count()));
      const std::string type = names_.next("Part");
      parts.push_back(names_.next("part"));
      text += fmt::format("  struct {} {{\n{}  }} {};\n", type, declarations_of(some, type, 4),
                          parts.back());
      for (Field* const field : some) field->name = parts.back() + '.' + field->name;
    }
    return text +
           wrapped_line(fmt::format("TFDSL_FIELDS({}, {});", module_.name, listed(parts)), 2);
  }

  [[nodiscard]] std::string declare_outputs(const Path& types) const {
    if (types.count() > max_fields) refuse("it is past the limit of {} outputs", max_fields);
    Names names;
    names.avoid(own_words);
    for (const std::string& type : types) names.avoid(type);
    Sequence<Field> members = counting(0, types.count()).map([&](Index k) {
      return Field{
          .path = {}, .type = types[k], .name = names.take(module_.result_names[k], "output")};
    });
    const auto each = counting(0, members.count()).map([&](Index k) { return &members[k]; });
    return fmt::format("\n  struct Outputs {{\n{}  }};\n", declarations_of(each, "Outputs", 4));
  }

  /// With the field and the operands in their places.
  [[nodiscard]] std::string text_of(const Expression& own, const std::string& field,
                                    const Path& operands) const {
    std::string text;
    for (const char *at = own.text.data(), *end = at + own.text.size(); at != end;) {
      Index k = 0;
      if (*at != '$') {
        *at == '@' ? text += field : text += *at;
        ++at;
        continue;
      }
      const bool is_first = at == own.text.data();
      at = std::from_chars(at + 1, end, k).ptr;
      const bool is_bare = variables_.contains(own.operands[k]) ||
                           !needs_parentheses(own, *own.operands[k], is_first);
      text += is_bare ? operands[k] : '(' + operands[k] + ')';
    }
    return text;
  }

  [[nodiscard]] Path texts_of(const Expressions& all) const {
    return all.map([&](const Expression* own) { return texts_.at(own); });
  }

  [[nodiscard]] std::string returned(const Expressions& results, std::string_view type,
                                     bool is_single, Index indent) const {
    const std::string all = listed(texts_of(results));
    return wrapped_line(
        is_single ? fmt::format("return {};", all) : fmt::format("return {}{{{}}};", type, all),
        indent);
  }

  std::string lambda(const Expression& own, Index indent) {
    const Path parameters = own.parameters.map([&](Expression* each) { return parameter(*each); });
    const std::string& name = texts_[&own] = names_.next("body");
    const std::string head =
        wrapped_line(fmt::format("const auto {} = [&]({}) {{", name, listed(parameters)), indent);
    const std::string body = statements(own.body, indent + 2);
    return head + body + returned(own.operands, "std::tuple", false, indent + 2) +
           wrapped_line("};", indent);
  }

  std::string loop(const Expression& own, Index indent) {
    Path operands = texts_of(own.operands);
    const std::string& name = texts_[&own] = fresh_name(own);
    const std::string first = std::exchange(operands[own.carried], name);
    return wrapped_line(fmt::format("auto {} = {};", name, first), indent) +
           wrapped_line(fmt::format("for (const auto& block : {}) {} = {};", own.field->name, name,
                                    text_of(own, "block", operands)),
                        indent);
  }

  std::string statement(const Expression& own, Index indent) {
    if (own.is_parameter() || own.part >= 0) return {};
    if (own.kind == Kind::function) return lambda(own, indent);
    if (own.carried >= 0) return loop(own, indent);
    const std::string text =
        text_of(own, own.field != nullptr ? own.field->name : "", texts_of(own.operands));
    if (own.part_count > 0) {
      const Path names = counting(0, own.part_count).map([&](Index k) {
        const auto part = parts_.find({&own, k});
        return part == parts_.end() ? names_.next("unused")
                                    : texts_[part->second] = fresh_name(*part->second);
      });
      return wrapped_line(fmt::format("const auto [{}] = {};", listed(names), text), indent);
    }
    const bool is_trivial = own.kind == Kind::size
                                ? own.operands.empty() || own.text.starts_with("$0.dim(")
                                : own.text == "@" || own.text == "*@";
    const bool is_result = module_.results.count() == 1 && module_.results[0] == &own;
    if (is_trivial || (uses_[&own] == 1 && own.hint.empty() &&
                       (std::ssize(text) <= max_inline_length || is_result))) {
      texts_[&own] = text;
      return {};
    }
    const std::string& name = texts_[&own] = fresh_name(own);
    return wrapped_line(fmt::format("const auto {} = {};", name, text), indent);
  }

  std::string statements(Index region, Index indent) {
    std::string text;
    for (const Expression* const own : regions_[region]) text += statement(*own, indent);
    return text;
  }

  const Module& module_;
  Names names_;
  std::map<Index, Expressions> regions_;
  std::map<const Expression*, Index> uses_;
  std::map<std::pair<const Expression*, Index>, const Expression*> parts_;
  std::map<const Expression*, std::string> texts_;
  std::set<const Expression*> variables_;
  Sequence<Field*> fields_;
  std::set<const Field*> known_fields_;
};

}  // namespace

Printed print_module(const Module& module, Names names) {
  return Printer(module, std::move(names)).print();
}

std::string wrapped_line(const std::string& line, Index indent) {
  std::string text;
  std::string_view rest = line;
  for (Index margin = indent; true; margin = indent + 4) {
    text.append(static_cast<std::size_t>(margin), ' ');
    // The best space to break at is the last of those within the fewest brackets.
    std::size_t best = 0;
    Index best_depth = std::ssize(rest);
    Index depth = 0;
    bool is_quoted = false;
    for (std::size_t at = 1;
         at + 1 < rest.size() && (best == 0 || std::cmp_less_equal(at, line_width - margin));
         ++at) {
      const char before = rest[at - 1];
      is_quoted = is_quoted != (before == '"');
      depth += std::ranges::count(std::string_view("({[<"), before) -
               std::ranges::count(std::string_view(")}]>"), before);
      const bool may_break = !is_quoted && rest[at] == ' ' &&
                             std::string_view(",=+-*/>)").find(before) != std::string_view::npos;
      if (may_break && (depth <= best_depth || best < 24))
        std::tie(best, best_depth) = std::pair(at, depth);
    }
    if (std::ssize(rest) <= line_width - margin || best == 0) return text.append(rest) + '\n';
    text.append(rest.substr(0, best)) += '\n';
    rest.remove_prefix(best + 1);
  }
}

}  // namespace importer
