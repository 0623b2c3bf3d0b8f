#include <memory>

#include "base/log.hpp"
#include "base/signals.hpp"
#include "formats/results.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/tune_flags.hpp"
#include "report/text_report.hpp"

namespace ptxtune::app {
namespace {

ExitCode run_tune(TuneFlags& flags) {
  tune::Tuner tuner;
  const auto [code, file] = run_job(tuner, flags);
  if (file) fmt::print("{}", report::text_report(read_results(*file), {.color = report::stdout_takes_color()}));
  if (caught_signal() != 0) log::info("interrupted; run the same command again to resume");
  return code;
}

}  // namespace

void add_tune_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<TuneFlags>();
  CLI::App& command = *app.add_subcommand("tune", "Search, compile and measure in one pass; run again, it resumes");
  add_tune_flags(command, *flags, [flags, &action] { action = [flags] { return run_tune(*flags); }; });
}

}  // namespace ptxtune::app
