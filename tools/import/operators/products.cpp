// Products of matrices.

#include "operators/operators.hpp"
#include "values/layers.hpp"

namespace importer {
namespace {

Value swapped_if(bool is_swapped, const Value& x) {
  return is_swapped && x.rank() > 1 ? moved_axis(x, -1, -2) : x;
}

Value gemm(const Site& node) {
  const Value a = swapped_if(node.flag("transA"), node[0]);
  const Value b = swapped_if(node.flag("transB"), node[1]);
  const Exact alpha = node.real("alpha", 1);
  const Exact beta = node[2] ? node.real("beta", 1) : 0;
  if (alpha == 1 && (beta == 0 || beta == 1)) return dense(a, b, beta == 0 ? Value() : node[2]);
  const auto wide = [](const Value& x) {
    return is_float(x.dtype()) ? widened(x) : cast(x, DataType::float64);
  };
  const Value scaled = wide(dense(a, b, {})) * alpha;
  return cast(beta == 0 ? scaled : scaled + wide(node[2]) * beta, a.dtype());
}

Value grouped_matmul(const Site& node) {
  const Value matrices = gathered(swapped_if(node.flag("transB"), node[1]), 0, node[2]);
  const Value result =
      squeezed(product(widened(unsqueezed(node[0], {1, 2})), widened(matrices)), {2});
  return cast(node[3] ? result + widened(gathered(node[3], 0, node[2])) : result, node[0].dtype());
}

/// A letter for each axis of a term. Those of its ellipsis are digits, which end at 7.
std::string letters_of(std::string term, Index rank) {
  if (const auto dots = term.find("..."); dots != std::string::npos) {
    const auto count =
        static_cast<std::size_t>(std::clamp<Index>(rank - std::ssize(term) + 3, 0, 8));
    term.replace(dots, 3, std::string("01234567").substr(8 - count));
  }
  if (std::ssize(term) != rank) refuse("a term of its equation does not have {} axes", rank);
  return term;
}

bool is_letter(char own) { return (own >= 'a' && own <= 'z') || (own >= 'A' && own <= 'Z'); }

/// What follows the arrow; or else the ellipsis, and then the letters that stand once.
std::string result_letters(const std::string& equation, const std::map<char, Size>& sizes) {
  const auto arrow = equation.find("->");
  std::string dots;
  std::string single;
  for (const auto& [letter, size] : sizes) {
    if (!is_letter(letter)) dots += letter;
    if (is_letter(letter) && std::ranges::count(equation, letter) == 1) single += letter;
  }
  if (arrow == std::string::npos) return dots + single;
  std::string result = equation.substr(arrow + 2);
  if (const auto place = result.find("..."); place != std::string::npos)
    result.replace(place, 3, dots);
  for (const char letter : result) {
    if (!sizes.contains(letter) || std::ranges::count(result, letter) > 1)
      refuse("its equation is malformed");
  }
  return result;
}

/// What stands before the arrow, for each input.
Path terms_of(const std::string& equation) {
  Path terms{""};
  for (const char next : equation.substr(0, equation.find("->"))) {
    if (next != ',' && next != '.' && !is_letter(next)) refuse("its equation is malformed");
    next == ',' ? void(terms.emplace_back()) : void(terms.back() += next);
  }
  return terms;
}

Value einsum(const Site& node) {
  std::string equation = node.text("equation", "");
  std::erase(equation, ' ');
  Path terms = terms_of(equation);
  if (terms.count() != node.inputs.count())
    refuse("its equation does not have a term for each input");
  std::map<char, Size> sizes;
  for (Index k = 0; k < terms.count(); ++k) {
    terms[k] = letters_of(terms[k], node[k].rank());
    for (Index axis = 0; const char letter : terms[k]) {
      const Size& size = node[k].dim(axis++);
      Size& known = sizes.try_emplace(letter, size).first->second;
      known = known == 1 ? size : best_known(known, size == 1 ? known : size);
    }
  }
  const auto dims_of_term = [&](const std::string& term) {
    return Sequence<char>(term.begin(), term.end()).map([&](char letter) { return sizes[letter]; });
  };
  const std::string result = result_letters(equation, sizes);
  Expressions operands;
  Path places;
  for (Index k = 0; k < terms.count(); ++k) {
    if (node[k].dtype() != node[0].dtype() || node[k].dtype() == DataType::boolean)
      refuse("its inputs differ in dtype");
    const Dims dims = dims_of_term(terms[k]);
    operands.push_back(
        code_of(conformed(node[k].dims().contains(1) ? expanded(node[k], dims) : node[k], dims)));
    places.push_back(fmt::format("${}", k));
  }
  // Only letters reach the code: each that is in use gets the next of the alphabet.
  std::string written = fmt::format("{}->{}", fmt::join(terms, ","), result);
  if (sizes.size() > 26 || sizes.contains('.')) refuse("its equation is malformed");
  for (char& own : written) {
    if (const auto found = sizes.find(own); found != sizes.end())
      own = static_cast<char>('a' + std::distance(sizes.begin(), found));
  }
  return emit(node.program, {fmt::format("einsum<\"{}\">({})", written, listed(places)), operands,
                             node[0].dtype(), dims_of_term(result)});
}

Value determinant(const Site& node) {
  const Value x = node[0];
  require_floats(x);
  const Size size = best_known(x.dim(-1), x.dim(-2));
  const Dims leading = x.dims().part(0, x.rank() - 2);
  return emit(node.program,
              {"det($0)", {code_of(conformed(x, leading + Dims{size, size}))}, x.dtype(), leading});
}

}  // namespace

void add_products(Operators& table) {
  table.add("MatMul", "", [](const Site& node) { return dense(node[0], node[1], {}); });
  table.add("Gemm", "alpha beta transA transB", gemm);
  table.add("GroupedMatMul", "transB", grouped_matmul);
  table.add("Einsum", "equation", einsum);
  table.add("Det", "", determinant);
}

}  // namespace importer
