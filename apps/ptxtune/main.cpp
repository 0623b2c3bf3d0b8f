#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"

int main(int argc, char** argv) {
  using namespace ptxtune::app;
  std::vector<std::string> words(argv + 1, argv + argc);
  keep_mark_of_arguments(words);
  return run_program(words, [](CLI::App& app, Action& action) {
    app.name("ptxtune")->description("Finds the fastest correct configuration of a CUDA kernel.");
    app.require_subcommand(1);
    add_init_command(app, action);
    add_capture_command(app, action);
    add_plan_command(app, action);
    add_tune_command(app, action);
    add_space_command(app, action);
    add_report_command(app, action);
    add_diff_command(app, action);
    add_export_command(app, action);
    add_validate_command(app, action);
    add_merge_command(app, action);
    add_submit_command(app, action);
    add_serve_command(app, action);
    add_compile_worker_command(app, action);
  });
}
