#include "formats/families.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "formats/sweep.hpp"

namespace ptxtune {
namespace {

bool is_float_constant(const ProblemValues::value_type& constant) {
  return std::holds_alternative<double>(constant.second);
}

bool can_stand_in_a_term(const std::string& name) {
  try {
    return expr::Expression(name, expr::Dialect::kPython).names() == std::vector{name};
  } catch (const InputError&) {
    return false;
  }
}

/// Those that no plan's code depends on, and with which the formulas do not change.
std::set<std::string> free_constants_of(const std::vector<FormulatedPlan>& plans,
                                        const std::vector<ProblemValues>& problems) {
  std::set<std::string> free;
  for (const auto& constant : problems.front()) {
    const auto is_free = [&](const FormulatedPlan& one) {
      return std::ranges::count(one.formulas.free_constants, constant.first) > 0 &&
             std::holds_alternative<std::int64_t>(one.plan.problem.at(constant.first));
    };
    if (std::ranges::all_of(plans, is_free) && can_stand_in_a_term(constant.first)) free.insert(constant.first);
  }
  std::vector<std::size_t> first_alike(plans.size());
  for (std::size_t a = 0; a < plans.size(); ++a) {
    while (plans[first_alike[a]].plan.formulas != plans[a].plan.formulas) ++first_alike[a];
  }
  // Pairs that differ in few constants come first, because they show best which one is the cause.
  std::vector<std::vector<std::string>> suspects;
  for (std::size_t a = 0; a < plans.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (first_alike[a] != first_alike[b]) suspects.push_back(swept_names({problems[a], problems[b]}));
    }
  }
  std::ranges::stable_sort(suspects, {}, [](const auto& names) { return names.size(); });
  for (const std::vector<std::string>& names : suspects) {
    if (!std::ranges::all_of(names, [&](const std::string& name) { return free.contains(name); })) continue;
    for (const std::string& name : names) free.erase(name);
  }
  return free;
}

}  // namespace

Families lone_families(const std::vector<ProblemValues>& problems) {
  Families families;
  for (ProblemValues exact : problems) {
    std::erase_if(exact, is_float_constant);
    families.of_problem.push_back(
        static_cast<std::size_t>(std::ranges::find(families.exact, exact) - families.exact.begin()));
    if (families.of_problem.back() == families.exact.size()) families.exact.push_back(std::move(exact));
  }
  return families;
}

Families families_of(const std::vector<FormulatedPlan>& plans) {
  std::vector<ProblemValues> problems;
  for (const FormulatedPlan& one : plans) {
    problems.push_back(one.plan.problem);
    for (const formulas::NamedTerm& derived : plans.front().formulas.derived) problems.back().erase(derived.name);
  }
  const std::set<std::string> free = free_constants_of(plans, problems);
  for (ProblemValues& problem : problems)
    std::erase_if(problem, [&](const auto& constant) { return free.contains(constant.first); });
  Families families = lone_families(problems);
  families.free_constants.assign(free.begin(), free.end());
  return families;
}

std::vector<std::vector<std::size_t>> homes_by_family(const Families& families,
                                                      const std::vector<FormulatedPlan>& plans) {
  std::vector<std::vector<std::size_t>> homes(families.exact.size());
  for (std::size_t p = 0; p < plans.size(); ++p) homes[families.of_problem[p]].push_back(p);
  const auto cost = [&](std::size_t p) { return cost_as_home(plans[p].plan.problem, plans[p].plan.probes.ranges); };
  for (std::vector<std::size_t>& own : homes) std::ranges::stable_sort(own, {}, cost);
  return homes;
}

Constants integers_of(const ProblemValues& problem) {
  Constants integers;
  for (const auto& [name, value] : problem) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) integers[name] = *number;
  }
  return integers;
}

ProblemValues floats_of(ProblemValues problem) {
  std::erase_if(problem, std::not_fn(is_float_constant));
  return problem;
}

}  // namespace ptxtune
