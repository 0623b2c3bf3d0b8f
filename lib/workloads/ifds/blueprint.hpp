#pragma once

#include <memory>

#include "spec/blueprint.hpp"

namespace ptxtune::ifds {

/// Builds the exploded supergraph of the rules in the folder `request.input`, in compressed sparse row form.
std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request);

}  // namespace ptxtune::ifds
