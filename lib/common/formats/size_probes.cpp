#include "formats/size_probes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "formats/wire.hpp"

namespace ptxtune {
namespace {

/// Covers a tile of most kernels, and costs next to nothing.
constexpr std::int64_t kHandySize = 256;
/// Far beyond any memory, and small enough that no probe's arithmetic overflows.
constexpr std::int64_t kLargestProbed = std::int64_t{1} << 48;

std::int64_t power_of_two_up_to(std::int64_t most) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(most, 1))));
}

std::int64_t read_size_to_probe(const JsonNode& node) {
  const auto size = node.as<std::int64_t>();
  if (size < 1 || size > kLargestProbed) node.expected("a size from 1 to 2^48");
  return size;
}

}  // namespace

ProbedRange range_to_probe(std::string constant, const std::vector<std::int64_t>& tuned, std::int64_t from,
                           std::int64_t to) {
  const auto [least, most] = std::ranges::minmax(tuned);
  const auto bounded = [](std::int64_t size) { return std::clamp<std::int64_t>(size, 1, kLargestProbed); };
  ProbedRange range{
      .constant = std::move(constant), .from = bounded(std::min(from, least)), .to = bounded(std::max(to, most))};
  range.around = std::min(power_of_two_up_to(range.to - 1), kHandySize);
  if (std::max(to, most) < 1) return range;

  std::int64_t common = 0;
  std::int64_t roundest = 1;
  for (const std::int64_t value : tuned) {
    if (value != bounded(value)) continue;
    common = std::gcd(common, value);
    roundest = std::max(roundest, value & -value);
  }
  const auto add_halves = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t step = first; step >= last; step /= 2) range.steps.push_back(step);
  };
  add_halves(std::min(kUsualStep, power_of_two_up_to(range.to)), 1);
  add_halves(roundest, 2 * kUsualStep);
  // Tiles such as 96 show in what the tuned sizes have in common.
  if (const std::int64_t odd = common == 0 ? 1 : common / (common & -common); odd > 1) add_halves(common, odd);
  return range;
}

std::int64_t odd_multiple_up_to(std::int64_t most, std::int64_t step) {
  const std::int64_t times = most / step;
  return (times - (times % 2 == 0 ? 1 : 0)) * step;
}

std::int64_t past_a_large_tile(const ProbedRange& range, std::int64_t step) {
  constexpr std::int64_t kLargeTile = 16384;
  return std::min(std::min(power_of_two_up_to(range.to / 4), kLargeTile) + step, range.to);
}

std::vector<std::int64_t> awkward_values(std::int64_t around, std::int64_t step, std::int64_t most) {
  const std::int64_t below = odd_multiple_up_to(around, step);
  std::vector<std::int64_t> values;
  for (const std::int64_t steps : {2, 0, 4, -2, 6, -4}) {
    if (const std::int64_t value = below + steps * step; value > 0 && value <= most) values.push_back(value);
  }
  return values;
}

ProblemValues other_floats(const ProblemValues& problem) {
  ProblemValues floats;
  for (const auto& [name, value] : problem) {
    if (const auto* real = std::get_if<double>(&value)) floats[name] = *real == 0 ? 0.5 : 0.75 * *real;
  }
  return floats;
}

double cost_as_home(const ProblemValues& problem, const std::vector<ProbedRange>& ranges) {
  constexpr std::int64_t kRoundEnough = 16;
  constexpr double kCostOfOddness = 8;
  double cost = 0;
  for (const ProbedRange& range : ranges) {
    const auto value = problem.find(range.constant);
    const auto* size = value != problem.end() ? std::get_if<std::int64_t>(&value->second) : nullptr;
    if (size == nullptr) continue;
    cost += std::abs(std::log2(static_cast<double>(std::max<std::int64_t>(*size, 1)) / kHandySize));
    if (*size % kRoundEnough != 0) cost += kCostOfOddness;
  }
  return cost;
}

Json wire::probes_json(const SizeProbes& probes) {
  const auto range_json = [](const ProbedRange& range) {
    JsonObject object;
    object.add("constant", range.constant).add_if(range.start_only, "start_only", true).add("from", range.from);
    return object.add("to", range.to).add("around", range.around).add("steps", range.steps).take();
  };
  const auto expected_json = [](const ExpectedAt& one) {
    return JsonObject().add("problem", as_json(one.problem)).add("files", one.files).take();
  };
  return JsonObject()
      .add_list("ranges", probes.ranges, range_json)
      .add_list("expected", probes.expected, expected_json)
      .take();
}

SizeProbes wire::read_probes(const JsonNode& node) {
  node.allow_only({"ranges", "expected"});
  SizeProbes probes;
  node.read_list("ranges", probes.ranges, [](const JsonNode& one) {
    one.allow_only({"constant", "start_only", "from", "to", "around", "steps"});
    ProbedRange range{.constant = one.at("constant").as<std::string>(),
                      .from = read_size_to_probe(one.at("from")),
                      .to = read_size_to_probe(one.at("to")),
                      .around = read_size_to_probe(one.at("around"))};
    one.read("start_only", range.start_only);
    one.read_list("steps", range.steps, read_size_to_probe);
    return range;
  });
  node.read_list("expected", probes.expected, [](const JsonNode& one) {
    one.allow_only({"problem", "files"});
    return ExpectedAt{read_problem(one.at("problem")), read_map<std::string>(one.at("files"))};
  });
  return probes;
}

}  // namespace ptxtune
