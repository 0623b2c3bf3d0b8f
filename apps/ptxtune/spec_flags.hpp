#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "planner/planner.hpp"
#include "spec/settle.hpp"
#include "t1/t1.hpp"

namespace ptxtune::app {

/// What the command line says of a whole program.
struct ProgramFlags {
  std::vector<std::string> words;  ///< Further sources, and after "--" the program's arguments.
  std::vector<std::string> dimensions;
  std::vector<std::string> options;
  std::vector<std::string> entries;
  std::vector<std::string> scratch;
};

/// What the commands that read a spec share.
struct SpecFlags {
  std::string spec;
  std::vector<std::string> settings;
  std::optional<std::string> input;
  std::optional<std::string> arch;
  std::optional<std::string> compiler;
  planner::Options planner;
  ProgramFlags program;
};

/// CLI11 drops the "--" between a program's sources and its arguments. This doubles it, before the parse.
void keep_mark_of_arguments(std::vector<std::string>& words);

/// Adds SPEC, --set and the ProgramFlags, and returns SPEC. `flags` must outlive the parse.
CLI::Option* add_spec_flags(CLI::App& command, SpecFlags& flags);
/// Adds --input, --arch, --compiler, --allow-unsafe and --jobs.
void add_planning_flags(CLI::App& command, SpecFlags& flags);

/// Reads a TOML spec, a T1 file or a program's source, and applies the flags.
spec::Problems load_spec(const SpecFlags& flags, T1Parts parts = T1Parts::kAll);

/// Checks a spec and the files that it names. Returns one line that sums it up, or throws InputError.
std::string validate_spec(const std::filesystem::path& path);

}  // namespace ptxtune::app
