#pragma once

#include <memory>

#include "spec/blueprint.hpp"

namespace ptxtune::epistemic {

/// The candidate pipeline on the problem file `request.input`, or else on a problem generated from the constants.
std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request);

}  // namespace ptxtune::epistemic
