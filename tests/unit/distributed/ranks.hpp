#pragma once

// Every rank runs every test. Each also does alone what all do together, and compares.

#include <tfdsl/mpi.hpp>

#include "support/test.hpp"

inline const mpi::Communicator* all_ranks = nullptr;
inline const mpi::Communicator& world() { return *all_ranks; }
inline bool is_last() { return world().rank() == world().size() - 1; }

template <class Device = Cpu>
struct Tagger {
  nn::Embedding<float, 40, 6, Device> words;
  nn::Dense<float, 6, 30, Device> hidden;
  nn::Dense<float, 30, 3, Device> output;
  TFDSL_FIELDS(Tagger, words, hidden, output);
};

template <class Device = Cpu>
struct Words {
  Tensor<int, Shape<batch>, Device> ids;
  Tensor<int, Shape<batch>, Device> tags;
  TFDSL_FIELDS(Words, ids, tags);
};

inline Words<> make_words(int count) {
  const auto ids = random_integers<int, Shape<batch>>(Generator(1), 30, count);
  return {ids, gather(random_integers<int, Shape<30>>(Generator(2), 3), ids)};
}

template <class Device>
auto loss_on(const Words<Device>& words) {
  return [words](const Tagger<Device>& m) {
    return cross_entropy(m.output(tanh(m.hidden(m.words(words.ids)))), words.tags);
  };
}

/// That of rank 0 is the same in every test, and those of the others differ.
inline Tagger<> start_of(int rank) {
  set_seed(static_cast<std::uint64_t>(rank));
  return {};
}

inline optim::Adam<float> make_adam() {
  return optim::Adam<float>{{.learning_rate = 0.02F, .epsilon = 1e-4F}};
}

std::vector<double> numbers(const auto& model) {
  std::vector<double> all;
  const auto add = [&](const Field&, const auto& x) {
    for (const auto each : x.to_vector()) all.push_back(static_cast<double>(each));
  };
  for_each_field(add, model);
  return all;
}

/// Bit for bit.
bool is_same_on_all_ranks(const auto& model) {
  const auto own = constant<double, Shape<dynamic>>(numbers(model));
  return mpi::all_max(world(), own).to_vector() == mpi::all_min(world(), own).to_vector();
}

/// The jobs of test_mpi_jobs.py.
int run_job(std::string_view ending, const std::filesystem::path& checkpoint);
int run_at_level(std::string_view starter, std::string_view level);
