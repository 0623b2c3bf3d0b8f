#include "planner/idle_dimensions.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "base/log.hpp"

namespace ptxtune::planner {
namespace {

/// True when some configurations differ in this dimension alone, and all that do are the same candidate.
bool is_idle(const std::string& dimension, const Plan& plan) {
  const auto others = [&](Config dims) {
    dims.erase(dimension);
    return config_text(dims);
  };
  std::unordered_map<std::string, const Candidate*> first_with;
  for (const Candidate& candidate : plan.candidates) {
    const Candidate& first = *first_with.emplace(others(candidate.dims), &candidate).first->second;
    if (first.launches != candidate.launches || first.buffers != candidate.buffers) return false;
  }
  return first_with.size() < plan.candidates.size();
}

}  // namespace

void check_idle_dimensions(const spec::Problems& problems, const std::vector<Plan>& plans) {
  const spec::Settled& settled = problems.front();
  if (std::holds_alternative<spec::WorkloadSpec>(settled.spec.subject)) return;
  for (const Dimension& dimension : settled.spec.space.dimensions) {
    const auto idles_in = [&](const Plan& plan) { return is_idle(dimension.name, plan); };
    if (dimension.values.size() < 2 || !std::ranges::all_of(plans, idles_in)) continue;
    const std::string fault = fmt::format("{}: the dimension {} changes neither the PTX nor a launch",
                                          settled.spec.file.string(), dimension.name);
    const std::vector<Knob>& knobs = plans.front().knobs;
    const auto knob = std::ranges::find(knobs, dimension.name, &Knob::name);
    if (knob == knobs.end()) {
      log::warn("{}; does the source misspell it?", fault);
    } else if (settled.has_settings) {
      log::warn("{} with these settings", fault);
    } else {
      throw InputError(
          "{}, though {} defines it; do the kernels use it, and does no -D take its place? If it is not needed, remove "
          "the dimension",
          fault, knob->place());
    }
  }
}

}  // namespace ptxtune::planner
