#include "export/export.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "common/run_flags.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/output_flags.hpp"

namespace ptxtune::app {
namespace {

struct ExportArguments : exporter::Request {
  OutputFlags output;
};

ExitCode run_export(const ExportArguments& arguments) {
  exporter::export_results(arguments, arguments.output.format(),
                           [&](const std::string& text) { arguments.output.write(text); });
  return ExitCode::kDone;
}

}  // namespace

void add_export_command(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = *app.add_subcommand("export", "Write the winner for a build, or the results for another tool");
  command
      .add_option("VERDICTS", arguments->results,
                  "A run or a sweep. With several, a header or launcher chooses by GPU and problem size")
      ->required()
      ->type_name("");
  std::vector<OutputFormat> formats;
  formats.reserve(exporter::formats().size());
  for (const exporter::Format& format : exporter::formats()) formats.push_back({format.name, format.extensions});
  arguments->output.add_to(command, Product::kExport, std::move(formats));
  command.add_option("--prefix", arguments->prefix, "What exported names start with (default: the kernel's name)")
      ->type_name("NAME");
  command.add_option("--plan", arguments->plan, "The plan that was measured (default: beside the results)")
      ->type_name("PATH");
  add_selection_flags(command, arguments->selection);
  command.callback([&action, arguments] { action = [arguments] { return run_export(*arguments); }; });
}

}  // namespace ptxtune::app
