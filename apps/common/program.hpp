#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include <string>
#include <vector>
#include "base/error.hpp"

namespace ptxtune::app {

/// What to do once the command line has been parsed.
using Action = std::function<ExitCode()>;

/// The whole of main(): lets `define` describe the command line and set the action, parses, acts, and turns every
/// failure into a message and a documented exit code.
int run_program(const std::vector<std::string>& words, const std::function<void(CLI::App&, Action&)>& define);

/// Prints what `action` throws.
int exit_code_of(const Action& action);

/// For arguments that come in a message. Throws InputError.
void parse_arguments(CLI::App& command, const std::vector<std::string>& arguments);

}  // namespace ptxtune::app
