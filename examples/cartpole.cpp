// Learns to balance a pole on a cart (Barto, Sutton and Anderson, 1983) by the policy gradient
// REINFORCE (Williams, 1992).

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string_view>
#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "device.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: cartpole [OPTION...]
Learns to keep a simulated pole up for 500 steps. The episodes are always played on the CPU.

  --rounds N         the most rounds of 32 episodes to learn from (default: 500)
  --seed N           (default: 1)
)";

constexpr int longest = 500;

constexpr struct Steps : NamedDim {
} steps;

template <class Device>
using Policy =
    nn::Sequential<nn::Dense<float, 4, 32, Device>, nn::Tanh, nn::Dense<float, 32, 2, Device>>;

struct Cart {
  float place, speed, angle, spin;

  void push(bool right) {
    constexpr float gravity = 9.8F;
    constexpr float mass = 1.1F;
    constexpr float pole_mass = 0.1F;
    constexpr float half_length = 0.5F;
    constexpr float tick = 0.02F;
    const float cosine = std::cos(angle);
    const float drive =
        ((right ? 10.0F : -10.0F) + pole_mass * half_length * spin * spin * std::sin(angle)) / mass;
    const float turn = (gravity * std::sin(angle) - cosine * drive) /
                       (half_length * (4.0F / 3 - pole_mass * cosine * cosine / mass));
    *this = {place + tick * speed,
             speed + tick * (drive - pole_mass * half_length * turn * cosine / mass),
             angle + tick * spin, spin + tick * turn};
  }

  /// Within 2.4 m of the middle, and 12 degrees of upright.
  [[nodiscard]] bool is_up() const { return std::abs(place) < 2.4F && std::abs(angle) < 0.2094F; }
};

template <class Device>
struct Experience {
  Tensor<float, Shape<steps, 4>, Device> states;
  Tensor<std::int64_t, Shape<steps>, Device> actions;
  Tensor<float, Shape<steps>, Device> returns;
  TFDSL_FIELDS(Experience, states, actions, returns);
};

Experience<Cpu> play(const Policy<Cpu>& policy, int episodes) {
  Experience<Cpu> seen;
  for (int episode = 0; episode < episodes; ++episode) {
    const auto start = random_uniform<float, Shape<4>>() / 10 - 0.05F;
    Cart cart{start.at(0), start.at(1), start.at(2), start.at(3)};
    int length = 0;
    for (; length < longest && cart.is_up(); ++length) {
      const auto state =
          constant<float, Shape<1, 4>>({cart.place, cart.speed, 10 * cart.angle, cart.spin});
      const auto action = random_categorical(policy(state));
      cart.push(action.item() == 1);
      append(seen.states, state);
      append(seen.actions, action);
    }
    // A reward of 0.01 a step, discounted by 0.99. A pole that is still up is taken to stay so.
    const auto left = range<float>(static_cast<float>(length), 0, -1);
    append(seen.returns, cart.is_up() ? ones_like(left) : 1 - pow(0.99F, left));
  }
  return seen;
}

template <class Device>
void run(const Arguments& arguments) {
  const int rounds = arguments.count("--rounds", 500);
  set_seed(arguments.seed());
  Policy<Device> policy;
  optim::Adam<float> adam{{.learning_rate = 0.01F}};

  constexpr int episodes = 32;
  for (int round = 1; round <= rounds; ++round) {
    const auto seen = to<Device>(play(to<Cpu>(policy), episodes));
    const Index length = seen.actions.size() / episodes;
    if (round % 10 == 0 || length == longest)
      fmt::print("round {:3}: up for {} steps\n", round, length);
    if (length == longest) break;
    const auto advantages =
        (seen.returns - mean(seen.returns)) * rsqrt(variance(seen.returns) + 1e-8F);
    const auto loss = [&](const Policy<Device>& p) {
      return mean(sparse_softmax_cross_entropy(p(seen.states), seen.actions) * advantages);
    };
    minimize_with(adam, loss, policy);
  }
  fmt::print("over 100 new episodes: up for {} of {} steps\n",
             play(to<Cpu>(policy), 100).actions.size() / 100, longest);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--rounds N", "--seed N", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
