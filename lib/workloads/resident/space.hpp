#pragma once

#include <vector>

#include "spec/overrides.hpp"
#include "spec/spec.hpp"
#include "workloads/common/settings.hpp"
#include "workloads/resident/query.hpp"

/// The dimensions that a spec need not list.
namespace ptxtune::resident {

/// settings(), and one for each rule that has several join orders.
std::vector<workloads::Setting> settings_of(const Query& query);

/// Adds the workload's own constants that `--set` names.
void add_set_constants(spec::Spec& spec, const spec::Settings& settings);
bool space_needs_data(const spec::Spec& spec, const spec::Settings& settings);
/// Gives rules without dimensions a space, and any spec the dimensions that `--set` names. `query` is null unless the
/// space needs the data.
void complete_space(spec::Spec& spec, const spec::Settings& settings, const Query* query);

}  // namespace ptxtune::resident
