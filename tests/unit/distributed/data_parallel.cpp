#include <tfdsl/graph.hpp>

#include "ranks.hpp"

namespace {

int sums_begun = 0;

/// Notes how many sums have begun when the backward pass reaches it.
struct Watch {
  static constexpr const char* name = "watch";
  int* count;

  static auto forward(const auto& x) { return x; }
  [[nodiscard]] auto backward(const auto& gradient, const auto& /*output*/,
                              const auto& /*x*/) const {
    *count = sums_begun;
    return gradient;
  }
};

/// Two epochs of batches of 11, 11, 11 and 1, in the default generator's order.
void each_batch(const auto& take_step) {
  set_seed(9);
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const Words<>& step : data::shuffled_batches(make_words(34), 11)) take_step(step);
  }
}

void check_follows_one_process(auto minimizer, mpi::DataParallelOptions options = {}) {
  Tagger<> model = start_of(world().rank());
  mpi::DataParallel parallel(world(), decltype(minimizer)(minimizer), model, options);
  each_batch([&](const Words<>& step) {
    const Words<> own = mpi::shard(world(), step);
    minimize_with(parallel.weighted(own.ids.size()), loss_on(own), model);
  });

  Tagger<> alone = start_of(0);
  each_batch([&](const Words<>& step) { minimize_with(minimizer, loss_on(step), alone); });
  CHECK(numbers(alone) != numbers(start_of(0)));
  check_close(numbers(model), numbers(alone), 1e-5);
  CHECK(is_same_on_all_ranks(model));
}

}  // namespace

// MPI's own way to watch its calls.
extern "C" int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  sums_begun += op == MPI_SUM ? 1 : 0;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

TEST_CASE("ranks follow one process, through uneven and empty shards") {
  // Adam moves only the rows that it is given, so this also shows that they stay sparse.
  check_follows_one_process(make_adam());
  check_follows_one_process(make_adam(), {.bucket_bytes = 1});
  // Adam would hide a wrong scale.
  check_follows_one_process(optim::GradientDescent<float>{{.learning_rate = 0.5F}});
  check_follows_one_process([adam = make_adam()](Tagger<>& model, const Tagger<>& slopes) mutable {
    adam(model, optim::clip_by_global_norm(slopes, 0.1));
  });
}

TEST_CASE("the buckets of later layers are sent before the backward pass reaches the first") {
  Tagger<> model;
  mpi::DataParallel parallel(world(), make_adam(), model, {.bucket_bytes = 1});
  const Words<> words = make_words(5);
  int begun_by_then = 0;
  const auto loss = [&](const Tagger<>& m) {
    return cross_entropy(m.output(m.hidden(custom_op(Watch{&begun_by_then}, m.words(words.ids)))),
                         words.tags);
  };
  minimize_with(parallel, loss, model);
  sums_begun = 0;
  minimize_with(parallel, loss, model);
  CHECK(begun_by_then == 4);
  CHECK(sums_begun == 4);
}

TEST_CASE("a gradient may be dense, rows or nothing, by rank and by step") {
  using Table = Floats<4, 2>;
  const auto loss_of = [](int form, int rank) {
    return [=](const Table& table) {
      if (form == 0) return scalar(0.0F);
      return form == 1 ? sum(square(gather(table, vector_of({rank})))) : sum(square(table));
    };
  };
  Table table = counting<float, Shape<4, 2>>() + 1;
  Table alone = table;
  auto adam = make_adam();
  mpi::DataParallel parallel(world(), make_adam(), table);
  // The form on the last rank, and on the others.
  for (const auto& [last, others] : {std::pair{0, 0}, {1, 0}, {2, 1}, {1, 1}, {0, 0}, {0, 2}}) {
    minimize_with(parallel, loss_of(is_last() ? last : others, world().rank()), table, {true});
    const auto whole = [&, a = last, b = others](const Table& t) {
      auto total = loss_of(a, world().size() - 1)(t);
      for (int rank = 0; rank + 1 < world().size(); ++rank) total = total + loss_of(b, rank)(t);
      return total / world().size();
    };
    minimize_with(adam, whole, alone, {true});
    check_close(numbers(table), numbers(alone), 1e-6);
  }
}

TEST_CASE("gradients of several dtypes, given directly, are averaged") {
  using Mixed = std::tuple<Doubles<2>, Tensor<bfloat16, Shape<3>>, Frozen<Floats<>>, Floats<batch>>;
  Mixed model;
  const auto take = [](Mixed& own, const Mixed& mean) { own = mean; };
  mpi::DataParallel parallel(world(), take, model);
  const int own = world().rank();
  parallel(model, Mixed(fill<double, Shape<2>>(own), fill<bfloat16, Shape<3>>(-own), {}, {}));
  const double mean = (world().size() - 1) / 2.0;
  CHECK(numbers(model) == std::vector<double>{mean, mean, -mean, -mean, -mean, 0});
  std::get<3>(model) = zeros<float, Shape<batch>>(2);
  CHECK_FAILS(ShapeError, "not those that it was made with", parallel(model, model));
}

TEST_CASE("ranks with different models are refused by the field's name") {
  const std::string last = fmt::format(", where rank {} has ", world().size() - 1);
  nn::Dense<float, 3, dynamic> layer(is_last() ? 5 : 4);
  CHECK_FAILS(RankError,
              "rank 0 has field 'weight', float32 [3, 4]" + last + "field 'weight', float32 [3, 5]",
              mpi::DataParallel(world(), make_adam(), layer));
  std::vector<Floats<2>> list(is_last() ? 2 : 1);
  CHECK_FAILS(RankError, "no more fields" + last + "field '1'", mpi::broadcast(world(), list));
}

TEST_CASE("a step that throws on one rank throws on all, and they go on in step") {
  Tagger<> model;
  mpi::DataParallel parallel(world(), make_adam(), model, {.bucket_bytes = 1});
  const Words<> words = make_words(5 + world().rank());
  // One throws before the backward pass, and one after it has sent some buckets.
  const auto bad_label = loss_on(Words<>{words.ids, words.tags + (is_last() ? 3 : 0)});
  const auto unreached = [&](const Tagger<>& m) {
    return is_last() ? sum(m.output(ones<float, Shape<1, 30>>())) : loss_on(words)(m);
  };
  for (int round = 0; round < 2; ++round) {
    const auto before = numbers(model);
    const std::string theirs = fmt::format("the step failed on rank {}", world().size() - 1);
    CHECK_FAILS(Error, is_last() ? "is outside" : theirs,
                minimize_with(parallel, bad_label, model));
    CHECK_FAILS(Error, is_last() ? "not reach" : theirs, minimize_with(parallel, unreached, model));
    CHECK(numbers(model) == before);
    minimize_with(parallel, loss_on(words), model);
  }
  CHECK(parallel.inner.step_count() == 2);
  CHECK(is_same_on_all_ranks(model));
}

TEST_CASE("wrappers outside it decide together") {
  Floats<> weight;
  mpi::DataParallel parallel(world(), optim::GradientDescent<float>{{.learning_rate = 1}}, weight);
  const auto loss = [](float slope) { return [=](const Floats<>& w) { return w * slope; }; };
  optim::LossScale scale;
  scale.minimize(parallel, loss(is_last() ? inf : 1), weight);
  optim::SkipNonFinite careful(parallel);
  minimize_with(careful, loss(is_last() ? inf : 1), weight);
  CHECK(scale.skipped_count() + careful.skipped_count() == 2);

  optim::Accumulate twice(parallel, 2);
  minimize_with(twice, loss(1), weight);
  minimize_with(twice, loss(static_cast<float>(4 * world().rank() + 1)), weight);
  CHECK(weight.item() == static_cast<float>(-world().size()));
}

TEST_CASE("each rank has its own noise in a loss, and the same draws everywhere else") {
  set_seed(4);
  Floats<> weight;
  const auto draw = [] { return random_uniform<float, Shape<>>(); };
  const auto noisy = [&](Floats<>& w, const Floats<>& slope) { w = w - slope + draw(); };
  mpi::DataParallel parallel(world(), noisy, weight);
  std::vector<Floats<>> noise;
  const auto loss = [&](const Floats<>& w) {
    if (is_last()) draw();
    return w * noise.emplace_back(draw());
  };
  minimize_with(parallel, loss, weight);
  minimize_with(optim::SkipNonFinite(parallel), loss, weight);
  CHECK_FALSE(is_same_on_all_ranks(noise[0]));
  CHECK_FALSE(is_same_on_all_ranks(noise[1]));
  CHECK(noise[0].item() != noise[1].item());
  CHECK(is_same_on_all_ranks(weight));
  CHECK(is_same_on_all_ranks(draw()));
}

TEST_CASE("a throw reaches ranks that are at a collective in their loss, or behind a wrapper") {
  Floats<> weight;
  mpi::DataParallel parallel(world(), make_adam(), weight);
  bool throws = is_last();
  const auto shared = [&](const Floats<>& w) {
    if (throws) throw ValueError("of the last rank");
    return w / mpi::all_sum(world(), scalar(1.0F));
  };
  const auto plain = [&](const Floats<>& w) { return throws ? shared(w) : w; };
  const char* const own = "of the last rank";
  CHECK_FAILS(Error, throws ? own : "is at all_sum", minimize_with(parallel, shared, weight));
  optim::Accumulate twice(parallel, 2);
  CHECK_FAILS(Error, throws ? own : "failed on rank", minimize_with(twice, plain, weight));
  CHECK_FAILS(Error, throws ? own : "failed on rank",
              optim::LossScale().minimize(parallel, plain, weight));
  CHECK(twice.pending() == 0);
  throws = false;
  minimize_with(parallel, shared, weight);
  check_close(weight, {-0.02}, 1e-3);
}

TEST_CASE("ranks that step with different minimizers are refused") {
  Floats<> weight;
  mpi::DataParallel first(world(), make_adam(), weight);
  mpi::DataParallel second(world(), make_adam(), weight);
  CHECK_FAILS(RankError, "is at step 1 of DataParallel",
              (is_last() ? second : first)(weight, weight));
}

TEST_CASE("a batch norm keeps its statistics on a rank with no samples") {
  nn::BatchNorm<float, 1> norm;
  mpi::DataParallel parallel(world(), make_adam(), norm);
  const auto x = ones<float, Shape<batch, 1>>(is_last() ? 0 : 2);
  const auto loss = [&](const auto& m) { return mean(m(x, Mode::training)); };
  minimize_with(parallel.weighted(x.size()), loss, norm);
  check_close(*norm.running_mean, {is_last() ? 0 : 0.1});
  check_close(norm.bias, {-0.02}, 1e-4);
}

TEST_CASE("a compiled step follows the eager one, while some ranks replay and others record") {
  constexpr auto take_step = [](Tagger<>& model, auto& parallel, const Words<>& own) {
    const auto loss = [&](const Tagger<>& m) {
      return cross_entropy(m.output(dropout(m.hidden(m.words(own.ids)), 0.5)), own.tags);
    };
    minimize_with(parallel.weighted(own.ids.size()), loss, model);
  };
  const auto train = [](const auto& step) {
    Tagger<> model = start_of(world().rank());
    mpi::DataParallel parallel(world(), make_adam(), model);
    for (const int count : {8, 8, 9, 8, 9, 1})
      step(model, parallel, mpi::shard(world(), make_words(count)));
    Words<> bad = mpi::shard(world(), make_words(8));
    if (is_last()) bad.tags = bad.tags + 3;
    CHECK_THROWS_AS(step(model, parallel, bad), Error);
    return numbers(model);
  };
  const auto compiled = compile(take_step);
  CHECK(train(compiled) == train(take_step));
  CHECK(compiled.replay_count() >= 3);
}
