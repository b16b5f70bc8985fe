// Fits the epidemic model of Kermack and McKendrick (1927) to counts of the infected, with a
// standard error for each parameter. For the susceptible S and the infected I among N people:
//
//     S' = -transmission S I / N,    I' = transmission S I / N - recovery I

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/io/csv.hpp>
#include <tfdsl/linalg.hpp>
#include <vector>

#include "device.hpp"
#include "fit_chart.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: calibrate FILE [OPTION...]
Fits a differential equation of an epidemic to a CSV file with the columns `day` and `infected`.

  --population N     (default: 10000)
  --plot FILE        where to draw the counts and the fit, as SVG (default: calibrate.svg)
  --simulate N       first write FILE, with N days of an epidemic whose parameters are 0.5, 0.2 and 10
  --iterations N     the most to take (default: 200)
)";

constexpr int most_days = 1000;

using Series = Tensor<double, Shape<dynamic>>;

template <class Device>
struct Epidemic {
  /// The two rates are by the day.
  Tensor<double, Shape<>, Device> transmission, recovery, first_infected;
  TFDSL_FIELDS(Epidemic, transmission, recovery, first_infected);

  /// The infected on each of the days, by Runge and Kutta's method in steps of at most half a day.
  [[nodiscard]] auto infected(const Series& days, double population) const {
    const auto slope = [&](const auto& people) {
      const auto infections = transmission * people[0] * people[1] / population;
      return stack(-infections, infections - recovery * people[1]);
    };
    auto people = stack(population - first_infected, first_infected);
    std::vector counts{people[1]};
    for (const double gap : diff(days).to_vector()) {
      const int steps = static_cast<int>(std::ceil(2 * gap));
      const double h = gap / steps;
      for (int step = 0; step < steps; ++step) {
        const auto a = slope(people);
        const auto b = slope(people + h / 2 * a);
        const auto c = slope(people + h / 2 * b);
        people += h / 6 * (a + 2 * (b + c) + slope(people + h * c));
      }
      counts.push_back(people[1]);
    }
    return stack(counts);
  }
};

Epidemic<Cpu> epidemic_of(double transmission, double recovery, double first_infected) {
  return {scalar(transmission), scalar(recovery), scalar(first_infected)};
}

/// The root of a count varies by 1/2, whatever its size.
void simulate(const std::string& path, int count, double population) {
  if (std::filesystem::exists(path))
    throw std::invalid_argument("--simulate writes only a new file");
  const auto days = range<double>(0, count);
  const auto exact = epidemic_of(0.5, 0.2, 10).infected(days, population);
  const auto seen = round(square(sqrt(exact) + random_normal_like(exact) / 2));
  std::ofstream file(path);
  file << "day,infected\n";
  for (int day = 0; day < count; ++day) file << fmt::format("{},{}\n", day, seen.at(day));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void check(const Series& days, const Series& counts, double population) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw std::invalid_argument(rule);
  };
  require(days.size() >= 5, fmt::format("a fit needs 5 rows, but there are {}", days.size()));
  for (Index row = 0; row < days.size(); ++row) {
    const double day = days.at(row);
    require(std::isfinite(day), fmt::format("row {} has the day {}", row + 1, day));
    require(row == 0 || day > days.at(row - 1), fmt::format("day {} is out of order", day));
    require(day - days.at(0) <= most_days,
            fmt::format("day {} is over {} after the first", day, most_days));
    require(counts.at(row) >= 0 && counts.at(row) <= population,
            fmt::format("day {} has {} infected, outside [0, {}]; see --population", day,
                        counts.at(row), population));
  }
}

/// One that grows from the first count to the largest in the same time.
Epidemic<Cpu> first_guess(const Series& days, const Series& counts) {
  const Index peak = argmax(counts).item();
  const double first = std::max(counts.at(0), 1.0);
  const double growth = std::log(2 + counts.at(peak) / first) / (1 + days.at(peak) - days.at(0));
  return epidemic_of(2 * growth, growth, first);
}

template <class Device>
Epidemic<Cpu> fit(const Series& days, const Series& counts, double population, int iterations) {
  // The negative log-likelihood, for errors of one unknown size in the roots of the counts.
  const auto roots = to<Device>(sqrt(counts + 0.375));
  const auto loss = [&](const Epidemic<Device>& epidemic) {
    const auto errors = sqrt(epidemic.infected(days, population) + 0.375) - roots;
    return days.size() * log(mean(square(errors)) + 1e-12) / 2;
  };
  auto epidemic = to<Device>(first_guess(days, counts));
  const auto lowest = to<Device>(epidemic_of(0, 0, 1e-3));
  const auto highest = to<Device>(epidemic_of(4, 4, population));
  const auto result = optim::lbfgs(loss, epidemic, lowest, highest, {.max_iterations = iterations});
  fmt::print("{}\n", describe(result.reason));

  const auto covariance = pinv(to<Cpu>(hessian(loss, epidemic)));
  const auto errors = unravel(sqrt(diagonal(covariance)), to<Cpu>(epidemic));
  const auto print = [](const Field& field, const auto& value, const auto& error, const auto& low,
                        const auto& high) {
    const bool is_on_bound = value.item() == low.item() || value.item() == high.item();
    fmt::print("{:15} {:10.4f} {}\n", field.path(), value,
               is_on_bound || !(error.item() > 0) ? "(the counts do not determine it)"
                                                  : fmt::format("+- {:.4f}", error));
  };
  for_each_field(print, epidemic, errors, lowest, highest);
  return to<Cpu>(epidemic);
}

template <class Device>
void run(const Arguments& arguments) {
  const std::string path = arguments.required("FILE");
  const std::string plot = arguments.text("--plot").value_or("calibrate.svg");
  const double population = arguments.count("--population", 10'000);
  if (!plot.ends_with(".svg") || path.ends_with(".svg")) {
    throw std::invalid_argument("the name of the plot, and only that, must end in .svg");
  }
  if (arguments.has("--simulate"))
    simulate(path, arguments.count("--simulate", 1, most_days), population);

  const auto [days, counts] =
      io::load_csv<dynamic>(path, io::CsvColumn<double>{"day"}, io::CsvColumn<double>{"infected"});
  check(days, counts, population);
  const auto epidemic = fit<Device>(days, counts, population, arguments.count("--iterations", 200));

  const auto times = linspace<double, dynamic>(days.at(0), days[-1].item(), 200);
  chart::write(
      plot, chart::draw_fit({days.to_vector(), counts.to_vector()},
                            {times.to_vector(), epidemic.infected(times, population).to_vector()},
                            "Day", "Infected"));
  fmt::print("wrote {}\n", plot);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv,
      {"FILE", "--population N", "--plot FILE", "--simulate N", "--iterations N", "--device NAME"});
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
