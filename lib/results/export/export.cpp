#include "export/export.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/log.hpp"
#include "export/job.hpp"
#include "report/cautions.hpp"

namespace ptxtune::exporter {

const std::vector<Format>& formats() {
  static const std::vector<Format> kFormats{
      {.name = "header", .write = write_header, .joins_runs = true},
      {.name = "cmake", .write = write_cmake, .extensions = {".cmake"}, .joins_runs = true},
      {.name = "launcher", .write = write_launcher, .joins_runs = true, .holds_code = true},
      {.name = "patch", .write = write_patch, .extensions = {".patch", ".diff"}},
      {.name = "json", .write = write_json},
      {.name = "t4", .write = write_t4, .extensions = {".json"}},
      {.name = "results.v1", .write = write_launchbound},
  };
  return kFormats;
}

std::vector<ExportSource> Job::sources() const {
  std::vector<ExportSource> all;
  for (const Tuning& tuning : tunings) std::ranges::move(tuning.sources(), std::back_inserter(all));
  return all;
}

void export_results(const Request& request, std::string_view format,
                    const std::function<void(const std::string&)>& deliver) {
  const auto chosen = std::ranges::find(formats(), format, &Format::name);
  if (chosen == formats().end()) throw InputError("there is no export format '{}'", format);
  if (request.results.size() > 1) {
    if (request.plan) throw InputError("--plan names the plan of one run or sweep; export the files one at a time");
    if (!chosen->joins_runs) throw InputError("a {} file holds one run; export the files one at a time", format);
  }
  Job job{request};
  for (const std::filesystem::path& path : request.results)
    job.tunings.push_back(read_tuning(path, request.plan, request.selection));
  deliver(chosen->write(job));

  for (const auto& [name, verdicts] : job.sources()) {
    for (const std::string& caution : report::cautions_of(verdicts)) log::warn("{}: {}", name, caution);
  }
  for (const Tuning& tuning : job.tunings) {
    const std::string note = report::compiler_note(tuning.results.runs.front());
    if (!note.empty() && !chosen->holds_code) log::info("{}: {}", tuning.name, note);
  }
}

}  // namespace ptxtune::exporter
