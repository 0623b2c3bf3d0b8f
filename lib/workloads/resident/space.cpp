#include "workloads/resident/space.hpp"

#include <algorithm>

#include "workloads/resident/tuning.hpp"

namespace ptxtune::resident {
namespace {

/// Unless the spec or a flag says otherwise.
constexpr std::uint64_t kDefaultEvals = 12;
/// Of all rules together.
constexpr std::size_t kMostOrderCombinations = 12;
/// A rule of fewer rows than this, or than this share of the dearest rule's, is not worth other orders.
constexpr double kLeastCost = 10'000;
constexpr double kLeastCostShare = 0.05;

std::vector<DimValue> numbers(std::initializer_list<std::int64_t> values) { return {values.begin(), values.end()}; }

void add_orders(std::vector<rules::OrderChoice> choices, std::vector<Dimension>& dimensions) {
  std::ranges::stable_sort(choices, std::greater{}, &rules::OrderChoice::cost);
  std::size_t combinations = 1;
  for (const rules::OrderChoice& choice : choices) {
    const std::size_t count = std::min(choice.plausible, kMostOrderCombinations / combinations);
    if (count < 2 || choice.cost < std::max(kLeastCost, kLeastCostShare * choices.front().cost)) continue;
    dimensions.push_back({choice.dimension, workloads::integers(0, static_cast<std::int64_t>(count) - 1)});
    combinations *= count;
  }
}

/// Each dimension's first value is the one to start from.
std::vector<Dimension> default_dimensions(const Query& query) {
  std::vector<Dimension> dimensions;
  add_orders(query.choices(), dimensions);
  const Schedule schedule = query.schedule();
  const std::vector<LoopAnalysis> loops = analyse_loops(schedule);
  if (!fuses_any(loops)) {
    dimensions.push_back({"OP_BLOCK", numbers({512, 256, 1024})});
    return dimensions;
  }
  if (!choose_numberings(schedule, loops).empty())
    dimensions.push_back({"RENUMBER", {std::string("auto"), std::string("off")}});
  dimensions.push_back({"BIT_SET_RATIO", numbers({64, 8, 1024})});
  dimensions.push_back({"BLOCK", numbers({1024, 512})});
  return dimensions;
}

bool has_rules(const spec::Spec& spec) {
  return std::get<spec::WorkloadSpec>(spec.subject).table.find("rules") != nullptr;
}

void give_default_space(spec::Spec& spec, const Query& query) {
  spec.space.dimensions = default_dimensions(query);
  Config start;
  std::uint64_t points = 1;
  for (const Dimension& dimension : spec.space.dimensions) {
    start[dimension.name] = dimension.values.front();
    points *= dimension.values.size();
  }
  spec.start = std::move(start);
  if (points > kDefaultEvals && !spec.search.strategy && !spec.search.evals && !spec.search.budget_s)
    spec.search.evals = kDefaultEvals;
}

}  // namespace

std::vector<workloads::Setting> settings_of(const Query& query) {
  std::vector<workloads::Setting> all = settings();
  for (const rules::OrderChoice& choice : query.choices())
    all.push_back({choice.dimension, workloads::integers(0, rules::kMostOrders - 1), std::int64_t{0}});
  return all;
}

void add_set_constants(spec::Spec& spec, const spec::Settings& settings) {
  for (const auto& [name, text] : settings) {
    const bool is_own = name == "capacity" || name == "memory_percent" || (name == "passes" && has_rules(spec));
    if (is_own && !spec.space.constants.contains(name)) spec.space.constants[name] = spec::constant_setting(name, text);
  }
}

bool space_needs_data(const spec::Spec& spec, const spec::Settings& settings) {
  const auto names_order = [](const auto& setting) { return setting.first.starts_with(rules::kOrderPrefix); };
  return has_rules(spec) && (spec.space.dimensions.empty() || std::ranges::any_of(settings, names_order));
}

void complete_space(spec::Spec& spec, const spec::Settings& settings, const Query* query) {
  std::vector<Dimension>& dimensions = spec.space.dimensions;
  if (!spec.space.listed.empty()) return;
  if (dimensions.empty() && query != nullptr) give_default_space(spec, *query);
  for (const workloads::Setting& setting : query != nullptr ? settings_of(*query) : resident::settings()) {
    if (settings.contains(setting.name) && std::ranges::count(dimensions, setting.name, &Dimension::name) == 0)
      dimensions.push_back({setting.name, setting.values});
  }
}

}  // namespace ptxtune::resident
