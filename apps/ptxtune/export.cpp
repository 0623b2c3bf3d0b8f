#include <algorithm>
#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/log.hpp"
#include "common/run_flags.hpp"
#include "export/chooser.hpp"
#include "export/launcher.hpp"
#include "export/measured_code.hpp"
#include "export/table_json.hpp"
#include "input/json.hpp"
#include "interchange/launchbound_results.hpp"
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
  std::optional<fs::path> plan;
  Selection selection;
  OutputFlags output;
};

class Exporter {
 public:
  explicit Exporter(const ExportArguments& arguments) : arguments_(arguments) {
    if (arguments.plan && arguments.files.size() > 1)
      throw InputError("--plan names the plan of one run or sweep; export the files one at a time");
    for (const fs::path& file : arguments.files)
      tunings_.push_back(ship::read_tuning(file, arguments.plan, arguments.selection));
  }

  void write() {
    arguments_.output.write(render());
    for (const auto& [name, verdicts] : sources()) {
      for (const std::string& caution : report::cautions_of(verdicts)) log::warn("{}: {}", name, caution);
    }
    // A launcher holds the measured code, whichever compiler made it.
    if (format_ == "launcher") return;
    for (const ship::Tuning& tuning : tunings_) {
      const std::string note = report::compiler_note(tuning.results.runs.front());
      if (!note.empty()) log::info("{}: {}", tuning.name, note);
    }
  }

 private:
  [[nodiscard]] std::vector<report::ExportSource> sources() const {
    std::vector<report::ExportSource> all;
    for (const ship::Tuning& tuning : tunings_) std::ranges::move(tuning.sources(), std::back_inserter(all));
    return all;
  }

  /// Also refuses a run that has no winner.
  [[nodiscard]] std::vector<report::KernelWinners> winners() const {
    return report::winners_of(sources(), arguments_.prefix);
  }

  std::string render() {
    if (format_ == "header") return header();
    if (format_ == "cmake") return report::cmake_file(winners());
    if (tunings_.size() > 1) throw InputError("a {} file holds one run; export the files one at a time", format_);
    if (format_ == "launcher" || format_ == "json") return table(tunings_.front());
    const Verdicts run = ship::as_one_run(tunings_.front());
    return format_json(format_ == "t4" ? interchange::as_t4(run) : interchange::as_launchbound_results(run));
  }

  [[nodiscard]] std::string header() const {
    std::vector<report::KernelWinners> kernels = winners();
    for (const ship::Tuning& tuning : tunings_) {
      if (!tuning.is_sweep) continue;
      const std::vector<ship::ProblemPlan> plans = ship::read_plans(tuning);
      warn_without_formulas(tuning, plans);
      ship::add_sweep(kernels, tuning, ship::table_of(tuning, plans), arguments_.prefix);
    }
    return report::c_header(kernels);
  }

  std::string table(ship::Tuning& tuning) const {
    const std::string prefix = winners().front().prefix;
    const std::vector<ship::ProblemPlan> plans = ship::read_plans(tuning);
    if (format_ == "json") {
      warn_without_formulas(tuning, plans);
      return format_json(ship::table_json(tuning, plans));
    }
    if (tuning.results.runs.front().replayed)
      throw InputError("{}: a replayed run measured no code, so it has no launcher; tune on a GPU", tuning.name);
    if (const auto reason = ship::why_no_formulas(tuning, plans))
      throw InputError("{}: cannot write a launcher: {}", tuning.name, *reason);
    if (arguments_.selection.limits() && ship::choose_among_kept(tuning, plans)) {
      log::warn(
          "{}: the best table needs machine code that was not kept, so this is the best of the rest; to get it, "
          "measure again with the same --max-kernels and --within, which resumes",
          tuning.name);
    }
    ship::Launcher launcher = ship::launcher_of(tuning, plans, prefix);
    for (const std::string& caution : launcher.cautions) log::warn("{}: {}", tuning.name, caution);
    return std::move(launcher.header);
  }

  static void warn_without_formulas(const ship::Tuning& tuning, const std::vector<ship::ProblemPlan>& plans) {
    if (const auto reason = ship::why_no_formulas(tuning, plans))
      log::warn("{}: only the tuned problems get a configuration: {}", tuning.name, *reason);
  }

  const ExportArguments& arguments_;
  std::string format_ = arguments_.output.format();
  std::vector<ship::Tuning> tunings_;
};

ExitCode run_export(const ExportArguments& arguments) {
  Exporter(arguments).write();
  return ExitCode::kDone;
}

}  // namespace

void add_export_command(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = *app.add_subcommand("export", "Write the winner for a build, or the results for another tool");
  command
      .add_option("VERDICTS", arguments->files,
                  "A run or a sweep. With several, the header chooses by GPU and problem size")
      ->required()
      ->type_name("");
  arguments->output.add_to(
      command, Product::kExport,
      {{"header"}, {"cmake", {".cmake"}}, {"launcher"}, {"json"}, {"t4", {".json"}}, {"results.v1"}});
  command.add_option("--prefix", arguments->prefix, "What exported names start with (default: the kernel's name)")
      ->type_name("NAME");
  command.add_option("--plan", arguments->plan, "The plan that was measured (default: beside the results)")
      ->type_name("PATH");
  add_selection_flags(command, arguments->selection);
  command.callback([&action, arguments] { action = [arguments] { return run_export(*arguments); }; });
}

}  // namespace ptxtune::app
