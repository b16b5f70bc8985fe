#include <tfdsl/graph.hpp>

#include "beside.hpp"

namespace {

template <class Device>
struct Speller {
  nn::Embedding<float, 20, 8, Device> letters;
  nn::TransformerBlock<float, 8, 2, 16, nn::Causal, Device> block;
  nn::BatchNorm<float, 8, Device> norm;
  nn::Dense<float, 8, 20, Device> head;
  TFDSL_FIELDS(Speller, letters, block, norm, head);
};

int spelling_runs = 0;

constexpr auto spelling_step = []<class M>(M& model, optim::Adam<float>& adam, const auto& ids,
                                           const auto& next) {
  ++spelling_runs;
  const auto loss = [&](const M& m) {
    const auto x = dropout(m.block(m.letters(ids), Mode::training), 0.25);
    return cross_entropy(m.head(m.norm(x, Mode::training)), next);
  };
  return minimize_with(adam, loss, model);
};

std::vector<double> spelling_course(const auto& step) {
  set_seed(2);
  Speller<Cuda> model;
  optim::Adam<float> adam;
  std::vector<double> all;
  const auto draw = [] { return random_integers<int, Shape<3, 5>, Cuda>(20); };
  for (int i = 0; i < 4; ++i) {
    const auto ids = draw();
    all.push_back(step(model, adam, ids, draw()).item());
  }
  const auto before = numbers(model);
  CHECK_FAILS(ValueError, "is outside [0, 20)",
              step(model, adam, draw() * 0, draw() * 0 + 20).item());
  CHECK(numbers(model) == before);
  all.insert(all.end(), before.begin(), before.end());
  return all;
}

}  // namespace

TEST_CASE("a compiled step on the GPU follows the eager one, and its C++ runs once") {
  const auto expected = spelling_course(spelling_step);
  spelling_runs = 0;
  const auto compiled = compile(spelling_step);
  check_close(spelling_course(compiled), expected, 0);
  CHECK(spelling_runs == 1);

  cuda::Graph graph;
  const auto as_graph = [&](auto&&... all) { return graph([&] { return compiled(all...); }); };
  check_close(spelling_course(as_graph), expected, 0);
  CHECK(spelling_runs == 1);
}

TEST_CASE("a compiled function moves tensors between the devices") {
  const auto there_and_back =
      compile([](const Matrix<float>& x) { return to<Cpu>(tanh(to<Cuda>(2 * x)) + 1) * x; });
  there_and_back(drawn<float>(3, 40));
  const auto x = drawn<float>(3, 40);
  check_close(numbers(there_and_back(x)), numbers((tanh(2 * x) + 1) * x), 1e-5);
  CHECK(there_and_back.replay_count() == 1);
}

TEST_CASE("vmap gives each sample's gradient on the GPU") {
  const auto each = [](const auto& xs, const auto& w) {
    return vmap([&](const auto& x) {
      return grad([&](const auto& own) { return sum(tanh(matmul(x, own))); }, w);
    })(xs);
  };
  check_same(1e-5, each, drawn<float>(4, 3), drawn<float>(3, 2));
}
