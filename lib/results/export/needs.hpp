#pragma once

#include <vector>

#include "export/table.hpp"

namespace ptxtune::exporter {

/// What keeps a kernel to the sizes of its service, to its `constraints`, and to launches that a GPU takes as far as
/// that does not depend on the GPU. Its `run` and the constraints must be specialised.
std::vector<Need> needs_of(const Kernel& kernel, const std::vector<formulas::Term>& constraints);

}  // namespace ptxtune::exporter
