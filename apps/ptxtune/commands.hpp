#pragma once

#include "common/program.hpp"

/// Each function adds one subcommand, whose callback sets `action`.
namespace ptxtune::app {

void add_init_command(CLI::App& app, Action& action);
void add_capture_command(CLI::App& app, Action& action);
void add_plan_command(CLI::App& app, Action& action);
void add_tune_command(CLI::App& app, Action& action);
void add_serve_command(CLI::App& app, Action& action);
void add_space_command(CLI::App& app, Action& action);
void add_report_command(CLI::App& app, Action& action);
void add_diff_command(CLI::App& app, Action& action);
void add_export_command(CLI::App& app, Action& action);
void add_validate_command(CLI::App& app, Action& action);
void add_merge_command(CLI::App& app, Action& action);
void add_submit_command(CLI::App& app, Action& action);
void add_compile_worker_command(CLI::App& app, Action& action);

}  // namespace ptxtune::app
