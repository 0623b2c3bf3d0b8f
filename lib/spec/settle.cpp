#include "spec/settle.hpp"

#include <algorithm>

#include "base/arch.hpp"
#include "base/log.hpp"
#include "spec/node.hpp"

namespace ptxtune::spec {
namespace {

void apply_setting(space::Definition& definition, const std::string& name, const std::string& text) {
  if (const auto constant = definition.constants.find(name); constant != definition.constants.end()) {
    constant->second = constant_setting(name, text);
  } else if (!space::pin(definition.dimensions, name, text)) {
    std::vector<std::string> known;
    known.reserve(definition.dimensions.size() + definition.constants.size());
    for (const Dimension& dimension : definition.dimensions) known.push_back(dimension.name);
    for (const auto& [constant_name, value] : definition.constants) known.push_back(constant_name);
    throw InputError("--set {}={}: {} has no constant or dimension '{}'{}", name, text, definition.origin, name,
                     advice(name, known));
  }
}

/// A `start` follows pinned dimensions. One that the settings make illegal is dropped, for the spec is not at fault.
void settle_start(Spec& spec, const space::Space& space, const Settings& settings) {
  if (!spec.start) return;
  for (const Dimension& dimension : space.dimensions()) {
    if (dimension.values.size() > 1) continue;
    if (settings.contains(dimension.name)) spec.start->erase(dimension.name);
    spec.start->emplace(dimension.name, dimension.values.front());
  }
  const std::optional<std::string> objection = space.objection(*spec.start);
  if (!objection) return;
  if (settings.empty()) spec.start_place.fail("'start' is not in the space: {}", *objection);
  log::debug("'start' is passed over: {}", *objection);
  spec.start.reset();
}

}  // namespace

bool Spec::has_source() const {
  const auto* kernel = std::get_if<KernelSpec>(&subject);
  if (kernel == nullptr) return true;
  const auto is_compiled = [&](const LaunchSpec& launch) { return !launch.source.value_or(kernel->source).is_ptx; };
  return std::ranges::any_of(kernel->launches, is_compiled) ||
         (kernel->check.reference && std::ranges::any_of(kernel->check.reference->launches, is_compiled));
}

Settled settle(Spec spec, const Overrides& overrides) {
  if (spec.space.origin.empty()) spec.space.origin = spec.file.string();
  for (const auto& [name, text] : overrides.settings) apply_setting(spec.space, name, text);
  if (overrides.arch) spec.arch = Arch::parse(*overrides.arch).name();
  if (overrides.input) {
    auto* workload = std::get_if<WorkloadSpec>(&spec.subject);
    if (workload == nullptr) {
      throw InputError("--input is for a spec with a [workload]; {} names its inputs under [buffers]",
                       spec.file.string());
    }
    workload->input = overrides.input;
  }
  space::Space space(spec.space);
  settle_start(spec, space, overrides.settings);
  if (auto* kernel = std::get_if<KernelSpec>(&spec.subject); kernel != nullptr && kernel->check.reference) {
    kernel->check.reference->dims.merge(spec.start ? Config(*spec.start) : space.config(space.first()));
  }
  return {std::move(spec), std::move(space)};
}

}  // namespace ptxtune::spec
