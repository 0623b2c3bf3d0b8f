#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spec/scope.hpp"
#include "spec/spec.hpp"

namespace ptxtune::spec {

/// True for the name of a file that nvcc compiles.
bool is_source_file(const std::filesystem::path& file);

/// From a spec's `[program]` and `[check]`.
ProgramSpec read_program(const Node& root, const Scope& scope);

/// The spec that `ptxtune tune prog.cu --dim NAME=A,B -- ARGS` stands for.
Spec spec_of_sources(const std::vector<std::string>& sources, const std::vector<std::string>& dimensions,
                     const std::vector<std::string>& arguments);

/// The name in its candidates' IDs.
std::string name_of(const ProgramSpec& program);

/// Fills in `files` and `knobs`. Throws InputError for a dimension that the program never mentions.
void find_knobs(ProgramSpec& program, const std::vector<Dimension>& dimensions);

}  // namespace ptxtune::spec
