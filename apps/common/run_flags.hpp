#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "formats/run_options.hpp"

namespace ptxtune::app {

/// Adds the measuring flags that the runner and `tune` share. `options` must outlive the parse.
void add_run_flags(CLI::App& app, RunOptions& options);
/// Adds --max-kernels and --within, which add_run_flags() does too.
void add_selection_flags(CLI::App& app, Selection& selection);

/// "2.5" or "2.5%". Throws InputError that names the flag.
double parse_percent(std::string_view flag, std::string_view text);

}  // namespace ptxtune::app
