#include "spec/kernel_formulas.hpp"

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "expr/plain_text.hpp"
#include "formats/formulas_json.hpp"
#include "spec/substitution.hpp"

namespace ptxtune::spec {
namespace {

using Names = std::set<std::string>;

/// What the compiler is told for these launches.
std::vector<std::string> compiler_inputs(const KernelSpec& kernel, const std::vector<LaunchSpec>& launches,
                                         const Constants& constants, const Config& config) {
  std::vector<std::string> inputs;
  for (const LaunchSpec& launch : launches) {
    inputs.push_back(substitute_entry(launch.entry, {constants, config}));
    for (const std::string& option : (launch.source ? *launch.source : kernel.source).options) {
      try {
        inputs.push_back(substitute_options({option}, {constants, config}).front());
      } catch (const InputError& error) {
        inputs.emplace_back(error.what());
      }
    }
  }
  return inputs;
}

/// The constants that the compiler would miss.
Names compiled_in(const KernelSpec& kernel, const std::vector<LaunchSpec>& launches, const space::Definition& space) {
  Config any;
  for (const Dimension& dimension : space.dimensions) any[dimension.name] = dimension.values.at(0);
  const std::vector<std::string> with_all = compiler_inputs(kernel, launches, space.constants, any);
  Names names;
  for (const auto& constant : space.constants) {
    Constants others = space.constants;
    others.erase(constant.first);
    if (compiler_inputs(kernel, launches, others, any) != with_all) names.insert(constant.first);
  }
  return names;
}

/// Adds the constants that those among `names` are derived from.
Names with_their_sources(Names names, const formulas::Formulas& kept) {
  for (const formulas::NamedTerm& derived : kept.derived) {
    if (names.contains(derived.name)) names.insert(derived.value.names().begin(), derived.value.names().end());
  }
  return names;
}

/// The later come first, as they may read the earlier.
void write_out_derived(formulas::Formulas& kept) {
  for (std::size_t at = kept.derived.size(); at-- > 0;) {
    const formulas::NamedTerm derived = kept.derived[at];
    formulas::for_each<Term>(kept, [&](Term& term) {
      if (std::ranges::count(term.names(), derived.name) > 0)
        term = Term(expr::substituted(term, derived.name, derived.value), term.place);
    });
  }
}

/// The constants that a length or a value follows. Another may move the grid, but the kernel would not hear of it.
Names told_to_the_kernel(const KernelSpec& kernel, const formulas::Run& run) {
  Names names;
  // Nothing says which constants such a length follows.
  const auto is_as_long_as_its_file = [](const BufferSpec& buffer) { return !buffer.has_len && buffer.is_from_file; };
  if (std::ranges::any_of(kernel.buffers, is_as_long_as_its_file)) return names;
  const auto add = [&](const Term& term) { names.insert(term.names().begin(), term.names().end()); };
  for (const formulas::Buffer& buffer : run.buffers) add(buffer.len);
  formulas::for_each<formulas::Value>(run, [&](const formulas::Value& value) { formulas::for_each<Term>(value, add); });
  return names;
}

formulas::Formulas formulas_of(const KernelSpec& kernel, const space::Definition& space) {
  formulas::Formulas kept{.derived = kernel.freedom.derived};
  for (const space::Constraint& constraint : space.constraints) kept.constraints.emplace_back(constraint.expression);
  kept.run.buffers.assign(kernel.buffers.begin(), kernel.buffers.end());
  kept.run.launches.assign(kernel.launches.begin(), kernel.launches.end());
  const std::vector<LaunchSpec> reference = kernel.check.reference.value_or(ReferenceSpec{}).launches;
  kept.reference.assign(reference.begin(), reference.end());
  for (const BufferCheckSpec& check : kernel.check.buffers) {
    if (const auto* count = std::get_if<Term>(&check.count)) kept.counts.push_back({check.buffer, *count});
  }
  write_out_derived(kept);

  Names fixed = compiled_in(kernel, kernel.launches, space);
  fixed.insert(kernel.freedom.baked.begin(), kernel.freedom.baked.end());
  fixed = with_their_sources(std::move(fixed), kept);
  for (const formulas::NamedTerm& derived : kept.derived) fixed.insert(derived.name);
  const Names told = told_to_the_kernel(kernel, kept.run);
  for (const auto& [name, value] : space.constants) {
    const bool has_range = std::ranges::count(kernel.freedom.ranges, name, &ProbedRange::constant) > 0;
    if (!fixed.contains(name) && (has_range || told.contains(name))) kept.free_constants.push_back(name);
  }
  if (!std::ranges::includes(fixed, with_their_sources(compiled_in(kernel, reference, space), kept)))
    kept.reference.clear();
  return kept;
}

}  // namespace

void add_formulas(const KernelSpec& kernel, const space::Definition& space, Plan& plan) {
  formulas::Formulas kept;
  try {
    kept = formulas_of(kernel, space);
    plan.formulas = formulas::as_json(kept);
  } catch (const InputError& error) {
    return log::debug("the plan gets no formulas: {}", error.what());
  }
  const std::vector<ProbedRange>& ranges = kernel.freedom.ranges;
  for (const std::string& name : kept.free_constants) {
    const std::int64_t value = space.constants.at(name);
    if (const auto range = std::ranges::find(ranges, name, &ProbedRange::constant); range != ranges.end()) {
      plan.probes.ranges.push_back(*range);
    } else if (kernel.freedom.has_start) {
      plan.probes.ranges.emplace_back(range_to_probe(name, {value}, 1, value)).start_only = true;
    }
  }
}

}  // namespace ptxtune::spec
