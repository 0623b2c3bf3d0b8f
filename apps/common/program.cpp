#include "common/program.hpp"

#include <cstdio>

#include "base/log.hpp"
#include "base/version.hpp"
#include "common/completions.hpp"

namespace ptxtune::app {
namespace {

ExitCode parse_and_act(const std::vector<std::string>& words, const std::function<void(CLI::App&, Action&)>& define) {
  CLI::App app;
  Action action;
  app.set_version_flag("--version", version());
  define(app, action);
  add_completions_flag(app);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kDone : ExitCode::kBadInput;
  }
  const ExitCode code = action();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw MachineError("cannot write to standard output");
  return code;
}

}  // namespace

void parse_arguments(CLI::App& command, const std::vector<std::string>& arguments) {
  try {
    command.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", error.what());
  }
}

int run_program(const std::vector<std::string>& words, const std::function<void(CLI::App&, Action&)>& define) {
  return exit_code_of([&] { return parse_and_act(words, define); });
}

int exit_code_of(const Action& action) {
  ExitCode code = ExitCode::kDone;
  try {
    code = action();
  } catch (const std::exception&) {
    const Error error = current_error();
    log::write(log::Level::kError, error.what());
    code = error.code();
  }
  log::progress("");
  return static_cast<int>(code);
}

}  // namespace ptxtune::app
