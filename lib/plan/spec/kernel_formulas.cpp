#include "spec/kernel_formulas.hpp"

#include <algorithm>
#include <iterator>

#include "base/log.hpp"
#include "formats/formulas_json.hpp"
#include "spec/substitution.hpp"

namespace ptxtune::spec {
namespace {

/// What the compiler is told for the timed launches.
std::vector<std::string> compiler_inputs(const KernelSpec& kernel, const Constants& constants, const Config& config) {
  std::vector<std::string> inputs;
  for (const LaunchSpec& launch : kernel.launches) {
    if (!launch.timed) continue;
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

/// Those that the compiler would not miss.
std::vector<std::string> free_constants(const KernelSpec& kernel, const space::Definition& space) {
  Config any;
  for (const Dimension& dimension : space.dimensions) any[dimension.name] = dimension.values.at(0);
  const std::vector<std::string> with_all = compiler_inputs(kernel, space.constants, any);
  std::vector<std::string> names;
  for (const auto& constant : space.constants) {
    Constants others = space.constants;
    others.erase(constant.first);
    if (compiler_inputs(kernel, others, any) == with_all) names.push_back(constant.first);
  }
  return names;
}

}  // namespace

Json formulas_json(const KernelSpec& kernel, const space::Definition& space) {
  formulas::Formulas kept{.free_constants = free_constants(kernel, space)};
  for (const space::Constraint& constraint : space.constraints) kept.constraints.emplace_back(constraint.expression);
  kept.run.buffers.assign(kernel.buffers.begin(), kernel.buffers.end());
  std::ranges::copy_if(kernel.launches, std::back_inserter(kept.run.launches), &LaunchSpec::timed);
  try {
    return formulas::as_json(kept);
  } catch (const InputError& error) {
    log::debug("the plan gets no formulas: {}", error.what());
    return nullptr;
  }
}

}  // namespace ptxtune::spec
