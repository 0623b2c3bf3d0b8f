#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "spec/overrides.hpp"
#include "spec/spec.hpp"

/// The one place that names the shipped workloads.
namespace ptxtune::workloads {

/// Whether it is named as a Soufflé program.
bool is_datalog_file(const std::filesystem::path& file);
/// The spec of a resident workload whose `rules` name such a file. Does not open it.
std::vector<spec::Spec> specs_of_datalog(const std::filesystem::path& file, const spec::Settings& settings);

/// Adds the dimensions and constants that a workload has by default, or that `--set` names. It may read the workload's
/// input for that. Throws InputError, also when a spec names a workload that there is not.
void complete_specs(std::vector<spec::Spec>& specs, const spec::Overrides& overrides);

/// A spec::KernelBlueprint, or the blueprint of the spec's workload.
std::unique_ptr<Blueprint> make_blueprint(const spec::Spec& spec);

/// The schedule that a resident workload's rules are turned into, as TOML. Throws InputError for any other spec.
std::string schedule_of_rules(const spec::Spec& spec, const Config& config);

}  // namespace ptxtune::workloads
