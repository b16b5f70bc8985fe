#include <sstream>

#include "support/test.hpp"

namespace {

template <class T>
using Row = Tensor<T, Shape<2>>;

template <class T>
using Vector = std::vector<T>;

}  // namespace

TEST_CASE("a list is indexed, bound and compared") {
  List<int, std::string> list{1, "one"};
  get<0>(list) = 2;
  auto& [number, word] = list;
  word = "two";
  CHECK((number == 2 && list.get<1>() == "two"));
  CHECK(list == List<int, std::string>{2, "two"});
  CHECK(list != List<int, std::string>{2, "three"});
  STATIC_REQUIRE(List<>{} == List<>{});
}

TEST_CASE("prepend and map make new lists") {
  constexpr auto list = make_list(2.5, 'c').prepend(1);
  STATIC_REQUIRE(list == List<int, double, char>{1, 2.5, 'c'});
  std::string order;
  const auto sizes = list.map([&](auto item) {
    order += text(item);
    return sizeof(item);
  });
  CHECK(sizes == make_list(sizeof(int), sizeof(double), sizeof(char)));
  CHECK(order == "12.5c");
}

TEST_CASE("ListOf wraps each type, for which a TypeList may stand") {
  const ListOf<Row, TypeList<float, bool>> rows{vector_of({1.5F, 2.0F}), vector_of({true, false})};
  const auto longer = rows.prepend(vector_of({7, 8}));
  STATIC_REQUIRE(std::is_same_v<decltype(longer), const ListOf<Row, int, float, bool>>);
  const auto& [integers, floats, flags] = longer;
  CHECK((integers.at(1) == 8 && floats.at(0) == 1.5F && !flags.at(1)));
  CHECK(get<1>(ListOf<Vector, int, bool>{{1}, {true, true}}).size() == 2);
}

TEST_CASE("lists of tensors are equal if their sizes and elements are") {
  const auto list = make_list(counting<float, Shape<dynamic>>(2), 1);
  CHECK(list == make_list(counting<float, Shape<dynamic>>(2), 1));
  CHECK(list != make_list(ones<float, Shape<dynamic>>(2), 1));
  CHECK(make_list(ones<float, Shape<dynamic>>(1)) != make_list(ones<float, Shape<dynamic>>(2)));
}

TEST_CASE("a list prints with fmt and iostreams") {
  const auto list = make_list(1, vector_of({2, 3}));
  std::ostringstream out;
  out << list << List<>{};
  CHECK(out.str() == "(1, [2, 3])()");
  CHECK(text(list) == "(1, [2, 3])");
}
