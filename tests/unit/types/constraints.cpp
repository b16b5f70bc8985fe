#include "support/test.hpp"

namespace {

using Complex = std::complex<float>;

template <class... Ts>
concept CanBeListed = requires { typename TypeList<Ts...>; };

template <class T>
concept HasAdam = requires { typename optim::Adam<T>; };

}  // namespace

TEST_CASE("the list of all dtypes is complete") {
  STATIC_REQUIRE(AllTensorTypes::size == 18);
  STATIC_REQUIRE(TensorTypes<float, double, float16, bfloat16, bool, std::string, Complex,
                             std::complex<double>, ResourceHandle, Variant, IntegerTypes>);
  STATIC_REQUIRE(OneOf<std::uint64_t, AllTensorTypes>);
  STATIC_REQUIRE(!(TensorType<char> || TensorType<long double> || TensorType<const float> ||
                   TensorType<float&> || TensorType<void> || TensorType<FloatTypes>));
}

TEST_CASE("OneOf excludes every dtype that it does not list") {
  STATIC_REQUIRE(OneOf<float, double, float>);
  STATIC_REQUIRE(OneOf<float, TypeList<double, float>>);
  STATIC_REQUIRE(!(OneOf<std::uint32_t, float> || OneOf<std::uint64_t, float> ||
                   OneOf<Complex, TypeList<float>> || OneOf<float>));
}

TEST_CASE("NoneOf holds only for dtypes") {
  STATIC_REQUIRE(NoneOf<float, bool, std::string> && NoneOf<float, IntegerTypes> && NoneOf<float>);
  STATIC_REQUIRE(!(NoneOf<bool, bool, std::string> || NoneOf<void*, bool>));
}

TEST_CASE("OneOfs asks it of each dtype in a list") {
  STATIC_REQUIRE(OneOfs<TypeList<float, int>, int, float, bool>);
  STATIC_REQUIRE(OneOfs<FloatTypes, NumberTypes> && OneOfs<TypeList<>, float>);
  STATIC_REQUIRE(!(OneOfs<TypeList<float, bool>, NumberTypes> || OneOfs<float, float>));
}

TEST_CASE("a list that holds a type that is no dtype satisfies nothing") {
  STATIC_REQUIRE(CanBeListed<float, bool> && !CanBeListed<float, void*>);
  STATIC_REQUIRE(!(OneOf<float, float, void*> || NoneOf<float, void*> || TensorTypes<float, char>));
}

TEST_CASE("Delete and Difference keep the order") {
  STATIC_REQUIRE(
      std::is_same_v<Delete<int, TypeList<int, float, int, bool>>, TypeList<float, bool>>);
  STATIC_REQUIRE(std::is_same_v<Difference<AllTensorTypes, PlainTypes>,
                                TypeList<std::string, ResourceHandle, Variant>>);
  STATIC_REQUIRE(std::is_same_v<Difference<TypeList<>, FloatTypes>, TypeList<>>);
}

TEST_CASE("long and long long are one dtype") {
  STATIC_REQUIRE(OneOf<long long, std::int64_t> && OneOf<std::uint64_t, unsigned long long>);
  STATIC_REQUIRE(!Distinct<long long, std::int64_t> && Distinct<long long, int>);
  STATIC_REQUIRE(data_type<long long> == DataType::int64);
  STATIC_REQUIRE(data_type<long> == (sizeof(long) == 8 ? DataType::int64 : DataType::int32));
  STATIC_REQUIRE(Delete<long long, TypeList<std::int64_t>>::size == 0);

  const Tensor<long long, Shape<2>> a =
      constant<std::int64_t, Shape<2>>(std::vector<long long>{1, 2});
  const Tensor<std::int64_t, Shape<2>> total = a + scalar(5LL) + 1LL;
  CHECK(total.to_vector() == std::vector<std::int64_t>{7, 8});
  CHECK(AnyTensor(total).as<Tensor<long long, Shape<2>>>().to_vector() == std::vector{7LL, 8LL});
}

TEST_CASE("Adam exists for the fractional dtypes among TensorFlow's") {
  STATIC_REQUIRE(OneOfAdamDataTypes<std::int32_t> && !OneOfAdamDataTypes<bool>);
  STATIC_REQUIRE(HasAdam<float> && HasAdam<bfloat16> && HasAdam<Complex>);
  STATIC_REQUIRE(!(HasAdam<bool> || HasAdam<std::string> || HasAdam<std::int32_t>));
  STATIC_REQUIRE(GradientCompatible<float16> && !GradientCompatible<int>);
}
