#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/log.hpp"
#include "input/json.hpp"
#include "interchange/launchbound_results.hpp"
#include "interchange/results.hpp"
#include "interchange/t4.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/output_flags.hpp"
#include "report/cautions.hpp"
#include "report/export/build_files.hpp"

namespace ptxtune::app {
namespace {

struct ExportArguments {
  std::vector<fs::path> files;
  std::optional<std::string> prefix;
  OutputFlags output;
};

std::string render_export(const std::vector<report::ExportSource>& sources, const ExportArguments& arguments) {
  const std::string format = arguments.output.format();
  if (format == "header") return report::c_header(report::winners_of(sources, arguments.prefix));
  if (format == "cmake") return report::cmake_file(report::winners_of(sources, arguments.prefix));
  if (sources.size() > 1) throw InputError("a {} file holds one run; export the files one at a time", format);
  const Verdicts& run = sources.front().verdicts;
  return format_json(format == "t4" ? interchange::as_t4(run) : interchange::as_launchbound_results(run));
}

ExitCode run_export(const ExportArguments& arguments) {
  std::vector<report::ExportSource> sources;
  sources.reserve(arguments.files.size());
  for (const fs::path& file : arguments.files) sources.push_back({file.string(), interchange::read_results(file)});
  arguments.output.write(render_export(sources, arguments), arguments.files);
  for (const auto& [name, verdicts] : sources) {
    for (const std::string& caution : report::cautions_of(verdicts)) log::warn("{}: {}", name, caution);
  }
  return ExitCode::kDone;
}

}  // namespace

void add_export_command(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = *app.add_subcommand("export", "Write the winner for a build, or the results for another tool");
  command.add_option("VERDICTS", arguments->files, "With several, the header chooses by GPU and problem size")
      ->required()
      ->type_name("");
  arguments->output.add_to(command, {{"header"}, {"cmake", {".cmake"}}, {"t4", {".json"}}, {"results.v1"}});
  command.add_option("--prefix", arguments->prefix, "What exported names start with (default: the kernel's name)")
      ->type_name("NAME");
  command.callback([&action, arguments] { action = [arguments] { return run_export(*arguments); }; });
}

}  // namespace ptxtune::app
