#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "export/job.hpp"
#include "export/unified_diff.hpp"
#include "report/escape.hpp"

namespace ptxtune::exporter {
namespace {

Config only_winner(const Job& job) {
  const std::vector<Winner> winners = job.winners().front().winners;
  for (const Winner& other : winners) {
    if (other.dims == winners.front().dims) continue;
    throw InputError(
        "{}: a patch holds one configuration, but the problems have different winners; add --max-kernels 1, or export "
        "a header, which chooses by problem",
        job.tunings.front().name);
  }
  return winners.front().dims;
}

bool was_varied(const Tuning& tuning, const std::string& name, const DimValue& value) {
  const auto differs = [&](const auto& one) { return one.dims.contains(name) && one.dims.at(name) != value; };
  return std::ranges::any_of(tuning.results.runs, [&](const Verdicts& run) {
    return std::ranges::any_of(run.candidates, differs) || std::ranges::any_of(run.excluded, differs);
  });
}

void require_definitions(const Tuning& tuning, const std::vector<Knob>& knobs, const Config& winner) {
  std::string missing;
  for (const auto& [name, value] : winner) {
    if (std::ranges::count(knobs, name, &Knob::name) > 0) continue;
    const std::string setting = report::printable(fmt::format("{}={}", name, to_string(value)));
    if (was_varied(tuning, name, value)) {
      missing += (missing.empty() ? "" : " ") + setting;
    } else {
      log::warn("{}: the patch does not set {}, which the source does not define", tuning.name, setting);
    }
  }
  if (missing.empty()) return;
  throw InputError(
      "{}: the source has no #define, constexpr, const or enumerator to patch for {}. Pass a macro with -D, and put "
      "any other value into the launch; or export a header. The winner is {}",
      tuning.name, missing, report::printable(config_text(winner)));
}

/// From the working folder. Where the plan's folder has moved, the longest end of the path that exists there counts.
fs::path from_working_folder(const fs::path& recorded, const fs::path& plan_file) {
  const fs::path file = fs::weakly_canonical(fs::absolute(plan_file).parent_path() / recorded);
  fs::path relative = file.lexically_relative(fs::current_path());
  if (fs::is_regular_file(file) && *relative.begin() != "..") return relative;
  if (fs::is_regular_file(file)) {
    throw InputError("{} is outside the working folder, where no patch reaches; export from a folder above it",
                     report::printable(file.string()));
  }
  for (fs::path end = file.relative_path(); !end.empty(); end = end.lexically_relative(*end.begin())) {
    if (fs::is_regular_file(end)) return end;
    if (!end.has_parent_path()) break;
  }
  throw InputError("there is no file {}, where the plan has a knob; export from the project's folder",
                   report::printable(file.string()));
}

}  // namespace

std::string write_patch(Job& job) {
  const Tuning& tuning = job.tunings.front();
  const Config winner = only_winner(job);
  const std::vector<ProblemPlan> plans = read_plans(tuning);
  if (plans.empty())
    throw InputError("there is no plan {}; name the plan that was measured with --plan", tuning.plan.string());
  const std::vector<Knob>& knobs = plans.front().plan.knobs;
  require_definitions(tuning, knobs, winner);
  if (plans.front().plan.recorded && !tuning.results.runs.front().program)
    log::warn("{}: only the winner's recorded launches were checked; `ptxtune tune` also runs its program to the end",
              tuning.name);

  struct Edited {
    std::string bytes;
    std::vector<Replacement> replacements;
  };
  std::map<fs::path, Edited> files;
  const std::vector<KnobChange> changes = changes_for(knobs, winner);
  for (const Knob& knob : knobs) {
    const fs::path path = from_working_folder(knob.file, plans.front().file);
    Edited& file = files[path];
    note_input(path);
    if (file.bytes.empty()) file.bytes = read_file(path, kMaxJsonBytes);
    const std::optional<std::size_t> offset = knob.offset_in(file.bytes);
    if (!offset) {
      throw InputError(
          "{}:{}: the line that defined {} as {} has changed since tuning. Unless it is patched already, tune again or "
          "set {} by hand",
          report::printable(path.string()), knob.line, excerpt(knob.name), excerpt(knob.text),
          report::printable(config_text(winner)));
    }
    const auto change = std::ranges::find(changes, &knob, &KnobChange::knob);
    if (change == changes.end()) continue;
    const auto overlaps = [&](const Replacement& other) {
      return other.offset < *offset + knob.text.size() && *offset < other.offset + other.length;
    };
    if (std::ranges::any_of(file.replacements, overlaps) || change->text.find('\n') != std::string::npos) {
      throw InputError("{}:{}: {} cannot be patched; set {} by hand", report::printable(path.string()), knob.line,
                       excerpt(knob.name), report::printable(config_text(winner)));
    }
    file.replacements.push_back({*offset, knob.text.size(), change->text});
  }

  std::string patch;
  for (const auto& [path, file] : files) {
    if (file.replacements.empty()) continue;
    patch += unified_diff(path, file.bytes, file.replacements, patch.empty() ? "written by `ptxtune export`" : "");
  }
  if (patch.empty()) log::info("{}: the source as it is written won, so the patch is empty", tuning.name);
  return patch;
}

}  // namespace ptxtune::exporter
