#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "common/program.hpp"
#include "common/run_flags.hpp"
#include "supervisor/serve_feed.hpp"
#include "worker/serve.hpp"

namespace ptxtune {
namespace {

void add_request_flags(CLI::App& command, supervisor::RunRequest& request) {
  command.add_option("plan", request.plan, "A plan.json, or its folder")->type_name("PLAN")->required();
  command.add_option("-o,--output", request.output, "The verdict file to write; for a sweep, its file or folder")
      ->type_name("FILE")
      ->required();
  app::add_run_flags(command, request.options);
}

supervisor::RunRequest parse_request(const std::vector<std::string>& arguments) {
  CLI::App command;
  supervisor::RunRequest request;
  add_request_flags(command, request);
  app::parse_arguments(command, arguments);
  return request;
}

}  // namespace
}  // namespace ptxtune

int main(int argc, char** argv) {
  using namespace ptxtune;
  // A supervisor starts `ptxtune-runner --worker DEVICE CUBIN_FOLDER`, and a tuner `--feed DEVICE [alone]`.
  const std::string_view role = argc >= 3 ? argv[1] : "";
  const auto device = [&] { return static_cast<std::uint32_t>(std::strtoul(argv[2], nullptr, 10)); };
  if (role == "--worker" && argc == 4) return static_cast<int>(worker::serve(device(), argv[3]));
  if (role == "--feed")
    return app::exit_code_of([&] { return supervisor::serve_feed(device(), argc > 3, parse_request); });
  supervisor::RunRequest request;
  return app::run_program({argv + 1, argv + argc}, [&](CLI::App& command, app::Action& action) {
    command.name("ptxtune-runner")
        ->description("Checks and times a plan's candidates on a GPU. Run again, it resumes.");
    add_request_flags(command, request);
    action = [&] { return supervisor::run_plan(request); };
  });
}
