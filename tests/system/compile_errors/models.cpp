// Mistakes in the definition of a model.

#include "prelude.hpp"

struct NoFields {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
#ifdef NO_FIELDS  // ModelMustHaveTfdslFields<NoFields>
#else
  TFDSL_FIELDS(NoFields, first, second);
#endif
};

auto differentiate(const NoFields& model) {
  const auto loss = [](const auto& m) { return sum(m.first.weight); };
  return grad(loss, model);  // NO_FIELDS fails here
}

struct ForgottenField {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
#ifdef FORGOTTEN_FIELD  // TfdslFieldsMustNameEveryMember<ForgottenField>
  TFDSL_FIELDS(ForgottenField, first);
#else
  TFDSL_FIELDS(ForgottenField, first, second);
#endif
};

auto differentiate(const ForgottenField& model) {
  const auto loss = [](const auto& m) { return sum(m.first.weight); };
  return grad(loss, model);  // FORGOTTEN_FIELD fails here
}

struct RepeatedField {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
#ifdef REPEATED_FIELD  // TfdslFieldsMustNameEachMemberOnce<RepeatedField>
  TFDSL_FIELDS(RepeatedField, first, first);
#else
  TFDSL_FIELDS(RepeatedField, first, second);
#endif
};

auto differentiate(const RepeatedField& model) {
  const auto loss = [](const auto& m) { return sum(m.first.weight); };
  return grad(loss, model);  // REPEATED_FIELD fails here
}

struct SettingAsField {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
  float rate = 0.5F;
#ifdef SETTING_AS_FIELD  // FieldMustBeTensorOrModel<float>
  TFDSL_FIELDS(SettingAsField, first, second, rate);
#else
  TFDSL_FIELDS(SettingAsField, first, second);
  TFDSL_SKIP(SettingAsField, rate);
#endif
};

auto differentiate(const SettingAsField& model) {
  const auto loss = [](const auto& m) { return sum(m.first.weight); };
  return grad(loss, model);  // SETTING_AS_FIELD fails here
}

struct IntegerField {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
#ifdef INTEGER_FIELD  // GradientNeedsFloatOrComplexDtype<int>
  Ints<> count;
  TFDSL_FIELDS(IntegerField, first, second, count);
#else
  State<Ints<>> count;
  TFDSL_FIELDS(IntegerField, first, second, count);
#endif
};

auto differentiate(const IntegerField& model) {
  const auto loss = [](const auto& m) { return sum(m.first.weight); };
  return grad(loss, model);  // INTEGER_FIELD fails here
}

struct LayersSwapped {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
  TFDSL_FIELDS(LayersSwapped, first, second);
#ifdef LAYERS_SWAPPED  // InputWidthAgrees<; 8>; Shape<4>
  auto operator()(const Floats<batch, 8>& x) const { return first(relu(second(x))); }
#else
  auto operator()(const Floats<batch, 8>& x) const { return second(relu(first(x))); }
#endif
};

auto differentiate(const LayersSwapped& model) {
  const auto loss = [](const auto& m) { return sum(m(Floats<batch, 8>())); };
  return grad(loss, model);
}

struct ResidualSizes {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
  TFDSL_FIELDS(ResidualSizes, first, second);
#ifdef RESIDUAL_SIZES  // ShapesMustBroadcast<Shape<Batch, 8>, Shape<Batch, 4>>
  auto operator()(const auto& x) const { return second(x - first(x)); }
#else
  auto operator()(const auto& x) const { return second(slice<1, 0, 4>(x) - first(x)); }
#endif
};

auto differentiate(const ResidualSizes& model) {
  const auto loss = [](const auto& m) { return sum(m(Floats<batch, 8>())); };
  return grad(loss, model);
}

struct GenericLayerSizes {
  nn::Dense<float, 8, 4> first;
  nn::Dense<float, 4, 3> second;
  TFDSL_FIELDS(GenericLayerSizes, first, second);
#ifdef GENERIC_LAYER_SIZES  // InputWidthAgrees<; 8>; Shape<4>
  auto operator()(const auto& x) const { return second(x); }
#else
  auto operator()(const auto& x) const { return second(first(x)); }
#endif
};

auto differentiate(const GenericLayerSizes& model) {
  const auto loss = [](const auto& m) { return sum(m(Floats<batch, 8>())); };
  return grad(loss, model);
}

struct Block {
  nn::Dense<float, 8, 8> layer;
#ifdef NESTED_WITHOUT_FIELDS  // ModelMustHaveTfdslFields<Block>
#else
  TFDSL_FIELDS(Block, layer);
#endif
};

struct Stack {
  std::vector<Block> blocks;
  TFDSL_FIELDS(Stack, blocks);
};

void visit_all(const Stack& stack) {
  for_each_field([](const Field&, const auto&) {}, stack);  // NESTED_WITHOUT_FIELDS fails here
}
