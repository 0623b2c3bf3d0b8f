#include <cstdlib>
#include <string_view>

#include "common/program.hpp"
#include "common/run_flags.hpp"
#include "supervisor/run.hpp"
#include "worker/serve.hpp"

int main(int argc, char** argv) {
  using namespace ptxtune;
  // The supervisor starts its workers as `ptxtune-runner --worker ORDINAL CUBIN_FOLDER`.
  if (argc == 4 && std::string_view(argv[1]) == "--worker") {
    return static_cast<int>(worker::serve(static_cast<std::uint32_t>(std::strtoul(argv[2], nullptr, 10)), argv[3]));
  }
  supervisor::RunRequest request;
  return app::run_program(argc, argv, [&](CLI::App& command, app::Action& action) {
    command.name("ptxtune-runner")
        ->description("Checks and times a plan's candidates on a GPU. Run again, it resumes.");
    command.add_option("plan", request.plan, "A plan.json, or its folder")->type_name("PLAN")->required();
    command.add_option("-o,--output", request.output, "The verdict file to write; for a sweep, its file or folder")
        ->type_name("FILE")
        ->required();
    app::add_run_flags(command, request.options);
    command.add_option_function<int>("--feed", [&](const int& fd) { request.feed = fd; })->group("");
    action = [&] { return supervisor::run_plan(request); };
  });
}
