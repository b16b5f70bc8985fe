#include <boost/hana/at_key.hpp>
#include <boost/hana/keys.hpp>
#include <memory>
#include <optional>

#include "support/test.hpp"

namespace {

struct Block {
  Floats<2> gain;
  State<Floats<2>> mean;
  float rate = 0.5F;
  TFDSL_FIELDS(Block, gain, mean);
  TFDSL_SKIP(Block, rate);
};

struct Everything {
  std::array<Block, 1> array;
  std::vector<Floats<>> vector{2};
  std::optional<Floats<>> present{std::in_place};
  std::optional<Block> absent;
  Frozen<Block> frozen;
  Variable<float, Shape<>> variable;
  Floats<> plain_array[1];
  List<Floats<>, Doubles<>> list;
  TFDSL_FIELDS(Everything, array, vector, present, absent, frozen, variable, plain_array, list);
};

template <class Last>
struct Forgets {
  Floats<> first;
  Last last;
  TFDSL_FIELDS(Forgets, first);
};

struct Tag {};

struct Derived : Block, Tag {
  Floats<> own;
  TFDSL_FIELDS(Derived, gain, mean, own);
  TFDSL_SKIP(Derived, rate);
};

struct DerivedThatForgets : Block {
  Floats<> own;
  Floats<> forgotten;
  TFDSL_FIELDS(DerivedThatForgets, gain, mean, own);
};

struct ForgetsItsBase : Block {
  Floats<> own;
  TFDSL_FIELDS(ForgetsItsBase, own);
};

struct Plain {
  Floats<> hidden;
};

struct ForgetsAPlainBase : Plain {
  Floats<> own;
  TFDSL_FIELDS(ForgetsAPlainBase, own);
};

struct ForgetsItsSecondBase : Tag, nn::Dense<float, 2, 2> {
  Floats<> own;
  TFDSL_FIELDS(ForgetsItsSecondBase, own, weight);
};

struct SkipsAnything {
  std::any note;
  Floats<> own;
  TFDSL_FIELDS(SkipsAnything, own);
  TFDSL_SKIP(SkipsAnything, note);
};

struct InheritsTheMacro : Block {
  Floats<> own;
};

struct ForgetsTwo {
  Floats<> first;
  nn::Dense<float, batch, 2> second;
  nn::Dense<float, batch, 2> third;
  TFDSL_FIELDS(ForgetsTwo, first);
};

struct Empty {
  TFDSL_FIELDS(Empty);
};

std::string listing(const auto& model) {
  std::string all;
  for_each_field(
      [&](const Field& field, const auto& /*tensor*/) {
        constexpr std::array marks{" ", "(s) ", "(f) "};
        all += field.path() + marks.at(static_cast<std::size_t>(field.role()));
      },
      model);
  return all;
}

}  // namespace

TEST_CASE("the walk reaches every kind of field, in order") {
  CHECK(listing(Everything()) ==
        "array.0.gain array.0.mean(s) vector.0 vector.1 present frozen.gain(f) frozen.mean(f) "
        "variable plain_array.0 list.0 list.1 ");
  CHECK(listing(Derived()) == "gain mean(s) own ");
  CHECK(listing(Empty()).empty());
}

TEST_CASE("a tie of models, and a struct inside a function, are models") {
  struct Local {
    Floats<> x;
    TFDSL_FIELDS(Local, x);
  };
  Local local;
  const Block block;
  CHECK(listing(std::tie(local, block)) == "0.x 1.gain 1.mean(s) ");
}

TEST_CASE("a struct that forgets a member is no model") {
  STATIC_REQUIRE(Model<Block> && Model<Derived> && !Model<Tag> && !Model<float>);
  STATIC_REQUIRE(!Model<Forgets<Floats<>>>);
  STATIC_REQUIRE(!Model<Forgets<float>>);
  STATIC_REQUIRE(!Model<Forgets<std::optional<Block>>>);
  STATIC_REQUIRE(!Model<Forgets<std::vector<Block>>>);
  STATIC_REQUIRE(!Model<Forgets<Frozen<Block>>>);
  STATIC_REQUIRE(!Model<Forgets<State<Floats<>>>>);
  STATIC_REQUIRE(!Model<Forgets<Variable<float, Shape<>>>>);
  STATIC_REQUIRE(!Model<Forgets<nn::Dense<float, 2, 2>>>);
  STATIC_REQUIRE(!Model<Forgets<List<Floats<>>>>);
  STATIC_REQUIRE(!Model<Forgets<std::tuple<Block>>>);
  STATIC_REQUIRE(!Model<Forgets<std::string>>);
  STATIC_REQUIRE(!Model<Forgets<std::unique_ptr<int>>>);
  STATIC_REQUIRE(!Model<ForgetsTwo>);
  STATIC_REQUIRE(!Model<DerivedThatForgets>);
  STATIC_REQUIRE(!Model<ForgetsItsBase>);
  STATIC_REQUIRE(!Model<ForgetsAPlainBase>);
  STATIC_REQUIRE(!Model<ForgetsItsSecondBase>);
  STATIC_REQUIRE(Model<SkipsAnything>);
  STATIC_REQUIRE(!Model<InheritsTheMacro>);
  STATIC_REQUIRE(!Model<std::vector<Forgets<float>>>);
}

TEST_CASE("the walk pairs the fields of several models") {
  Everything target;
  Everything source;
  for_each_field([](const Field&, auto& x) { x += 4; }, source);
  for_each_field([](const Field&, auto& to, const auto& from) { to = (to + from) / 2; }, target,
                 std::as_const(source));
  double total = 0;
  for_each_field([&](const Field&, const auto& x) { total += sum(x).item(); }, target);
  CHECK(total == 2 * 15);
  CHECK(target.variable.read_value().item() == 2);
}

TEST_CASE("models of different lengths are refused before any field is visited") {
  Everything a;
  Everything b;
  b.vector.pop_back();
  int visits = 0;
  CHECK_FAILS(ShapeError, "field 'vector' has 2 elements in one model and 1 in another",
              for_each_field([&](const Field&, auto&, auto&) { ++visits; }, a, b));
  CHECK(visits == 0);
}

TEST_CASE("a model is a Boost.Hana struct") {
  namespace hana = boost::hana;
  Block block{.gain = vector_of({1.0F, 2.0F}), .mean = {}};
  STATIC_REQUIRE(hana::Struct<Block>::value);
  CHECK(std::string(hana::at_c<1>(hana::keys(block)).c_str()) == "mean");
  check_close(hana::at_key(block, hana::string_c<'g', 'a', 'i', 'n'>), {1, 2});
}
