#pragma once

#include <filesystem>
#include <vector>

#include "spec/spec.hpp"

namespace ptxtune::program {

/// What lies outside a project's folder, and its commands, build files, sources or links name by a path with "..". A
/// build or a run may write there, so these are copied too. Of a large folder, only the files that are named are.
std::vector<std::filesystem::path> neighbours_of(const spec::ProgramSpec& program);

}  // namespace ptxtune::program
