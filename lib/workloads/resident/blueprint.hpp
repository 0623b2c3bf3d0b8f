#pragma once

#include <memory>

#include "spec/blueprint.hpp"

namespace ptxtune::resident {

/// The workload of kind "resident"; see docs/workloads/resident.md. Throws InputError.
std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request);

}  // namespace ptxtune::resident
