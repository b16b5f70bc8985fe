// Learns to swing a pendulum up and hold it there, by soft actor-critic with a learned temperature
// (Haarnoja and others, 2018).

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numbers>
#include <string_view>
#include <tfdsl/array.hpp>
#include <utility>

#include "device.hpp"
#include "journal.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: sac [OPTION...]
Learns to swing up a simulated pendulum with a weak motor. The episodes are always played on the CPU.

  --episodes N       to learn from, in all (default: 60)
  --updates N        after each episode (default: 200)
  --seed N           (default: 1)
)";

constexpr float pi = std::numbers::pi_v<float>;
constexpr int episode_length = 200;
constexpr float discount = 0.99F;

constexpr struct Batch : NamedDim {
} batch;

template <auto Width, class Device>
using Rows = Tensor<float, Shape<batch, Width>, Device>;

/// The angle is 0 when it is upright.
struct Pendulum {
  float angle, spin;

  [[nodiscard]] Rows<3, Cpu> observe() const {
    return constant<float, Shape<batch, 3>>({std::cos(angle), std::sin(angle), spin / 4});
  }

  /// 0.05 seconds at that share of the motor's torque. Gives the reward.
  float push(float action) {
    const float torque = 2 * action;
    const float cost = angle * angle + 0.1F * spin * spin + 0.001F * torque * torque;
    spin = std::clamp(spin + 0.05F * (15 * std::sin(angle) + 3 * torque), -8.0F, 8.0F);
    angle = std::remainder(angle + 0.05F * spin, 2 * pi);
    return -cost;
  }
};

template <class Device>
struct Transitions {
  Rows<3, Device> states;
  Rows<1, Device> actions, rewards;
  Rows<3, Device> next_states;
  TFDSL_FIELDS(Transitions, states, actions, rewards, next_states);
};

template <Index In, Index Out, class Device>
using Network =
    nn::Sequential<nn::Dense<float, In, 64, Device>, nn::Relu, nn::Dense<float, 64, 64, Device>,
                   nn::Relu, nn::Dense<float, 64, Out, Device>>;

template <class Device>
struct Actor {
  Network<3, 2, Device> network;
  TFDSL_FIELDS(Actor, network);

  /// Actions in (-1, 1), and the logarithms of their densities. With no `noise`, they are the best
  /// guess.
  auto operator()(const Rows<3, Device>& states, float noise = 1) const {
    const auto [centre, unbounded] = split<1, 2>(network(states));
    const auto log_spread = clip_by_value(unbounded, -10, 2);
    const auto draw = noise * random_normal_like(centre);
    const auto raw = centre + exp(log_spread) * draw;
    const auto log_slope = 2 * (std::numbers::ln2_v<float> - raw - softplus(-2 * raw));  // of tanh
    return std::pair(tanh(raw), -(square(draw) + std::log(2 * pi)) / 2 - log_spread - log_slope);
  }
};

/// Two estimates of what an action is worth, of which the lower is trusted.
template <class Device>
struct Critic {
  Network<4, 1, Device> first, second;
  TFDSL_FIELDS(Critic, first, second);

  auto operator()(const Rows<3, Device>& states, const Rows<1, Device>& actions) const {
    const auto both = concat<1>(states, actions);
    return minimum(first(both), second(both));
  }
};

template <class Device>
struct Agent {
  using Scalar = Tensor<float, Shape<>, Device>;

  Actor<Device> actor;
  Critic<Device> critic;
  Critic<Device> slow_critic = critic;
  Scalar log_temperature;
  TFDSL_FIELDS(Agent, actor, critic, slow_critic, log_temperature);
};

struct Minimizers {
  optim::Adam<float> actor{{.learning_rate = 3e-3F}}, critic = actor, temperature = actor;
};

template <class Device>
void learn(Agent<Device>& agent, Minimizers& adam, const Transitions<Device>& seen) {
  const auto temperature = exp(agent.log_temperature);
  const auto [next_actions, next_log_density] = agent.actor(seen.next_states);
  const auto worth = seen.rewards + discount * (agent.slow_critic(seen.next_states, next_actions) -
                                                temperature * next_log_density);
  const auto both = concat<1>(seen.states, seen.actions);
  const auto critic_loss = [&](const Critic<Device>& critic) {
    return mean_squared_error(critic.first(both), worth) +
           mean_squared_error(critic.second(both), worth);
  };
  minimize_with(adam.critic, critic_loss, agent.critic);

  const auto actor_loss = [&](const Actor<Device>& actor) {
    const auto [actions, log_density] = actor(seen.states);
    return mean(temperature * log_density - agent.critic(seen.states, actions));
  };
  minimize_with(adam.actor, actor_loss, agent.actor);

  // The temperature falls while the entropy is above -1.
  adam.temperature(agent.log_temperature, 1 - mean(next_log_density));
  agent.slow_critic += 0.01 * (agent.critic - agent.slow_critic);
}

/// One episode from a random start, which is added to `memory`. Gives the sum of its rewards.
float play(const Actor<Cpu>& actor, float noise, Transitions<Cpu>& memory) {
  const auto start = 2 * random_uniform<float, Shape<2>>() - 1;
  Pendulum pendulum{pi * start.at(0), start.at(1)};
  float total = 0;
  for (int step = 0; step < episode_length; ++step) {
    const auto state = pendulum.observe();
    const auto action = actor(state, noise).first;
    const float reward = pendulum.push(action.item());
    append(memory.states, state);
    append(memory.actions, action);
    append(memory.rewards, fill_like(action, reward));
    append(memory.next_states, pendulum.observe());
    total += reward;
  }
  return total;
}

Transitions<Cpu> sample(Transitions<Cpu> memory, Index count) {
  const auto rows = random_integers<std::int64_t, Shape<batch>>(memory.states.dim(0), count);
  for_each_field([&](const Field& /*field*/, auto& column) { column = gather(column, rows); },
                 memory);
  return memory;
}

template <class Device>
void run(const Arguments& arguments) {
  const int episodes = arguments.count("--episodes", 60, 100'000);
  const int updates = arguments.count("--updates", episode_length);
  set_seed(arguments.seed());
  Agent<Device> agent;
  Minimizers adam;
  Transitions<Cpu> memory;
  std::int64_t episode = 0;
  Journal journal(
      arguments,
      io::Checkpoint(agent, {{"actor_adam", adam.actor, agent.actor},
                             {"critic_adam", adam.critic, agent.critic},
                             {"temperature_adam", adam.temperature, agent.log_temperature},
                             {"memory", memory},
                             {"episode", episode}}),
      episode);

  while (episode < episodes) {
    const float reward = play(to<Cpu>(agent.actor), 1, memory);
    for (int i = 0; i < updates; ++i) learn(agent, adam, to<Device>(sample(memory, 128)));
    ++episode;
    if (journal.log) journal.log->scalar("reward", reward, episode);
    if (episode % 5 == 0) fmt::print("episode {:3}: reward {:7.1f}\n", episode, reward);
    journal.save();
  }

  constexpr int trials = 20;
  float total = 0;
  for (int i = 0; i < trials; ++i) total += play(to<Cpu>(agent.actor), 0, memory);
  fmt::print("mean reward over {} new episodes: {:.1f}\n", trials, total / trials);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--episodes N", "--updates N", "--seed N", "--logdir DIR",
                             "--checkpoint FILE", "--resume", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}", usage, Journal::usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
