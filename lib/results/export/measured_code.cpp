#include "export/measured_code.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "export/launch_check.hpp"
#include "formats/kept_code.hpp"
#include "formats/kernel_table.hpp"
#include "formats/plan_files.hpp"
#include "formats/resize.hpp"
#include "formats/result_key.hpp"
#include "input/text_file.hpp"
#include "ptx_reader/signature.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

/// The files of the problems' plans, which share a folder.
class CodeFinder {
 public:
  CodeFinder(const Tuning& tuning, const std::vector<ProblemPlan>& plans)
      : tuning_(tuning), plans_(plans), folder_(fs::absolute(tuning.plan).parent_path()) {}

  /// Null where the plan lacks it.
  [[nodiscard]] const Candidate& measured(std::size_t problem, const std::string& id) const {
    const Candidate* candidate = plans_[problem].candidate(id);
    if (candidate != nullptr && was_measured(problem, *candidate)) return *candidate;
    throw InputError("{} does not hold {} as {} measured it; measure this plan, or name the measured one with --plan",
                     plans_[problem].file.string(), id, tuning_.results.verdicts_file(problem).string());
  }

  [[nodiscard]] bool ran_own_cubin(std::size_t problem, const std::string& id, const Launch& launch) const {
    if (launch.ptx.empty()) return true;
    return !launch.cubin.empty() &&
           !find_verdict(tuning_.results.runs[problem], id)->cautions.contains(Caution::kCubinUnfit);
  }

  const fs::path& cubin(std::size_t problem, const std::string& id, const Launch& launch) {
    const Verdicts& run = tuning_.results.runs[problem];
    const bool ran_own = ran_own_cubin(problem, id, launch);
    const fs::path beside = tuning_.results.verdicts_file(problem).parent_path();
    fs::path& file = cubins_[{beside, ran_own ? launch.cubin : launch.ptx}];
    if (file.empty()) file = ran_own ? folder_.resolve(launch.cubin) : kept_cubin(beside, ptx(launch), run.device);
    return file;
  }

  LaunchCode code(const LaunchOrigin& origin, const std::string& id, formulas::Launch& exported) {
    const Launch& launch = measured(origin.problem, id).launches.at(origin.position);
    take_what_the_code_showed(exported, launch);
    const Verdict& verdict = *find_verdict(tuning_.results.runs[origin.problem], id);
    LaunchCode found{.entry = launch.entry,
                     .cubin = cubin(origin.problem, id, launch),
                     .is_from_driver = !ran_own_cubin(origin.problem, id, launch),
                     .changes_symbols = verdict.cautions.contains(Caution::kChangesSymbols)};
    if (launch.ptx.empty()) return found;
    // A launch that names no entry means the module's only one.
    if (launch.entry.empty()) found.entry = ptx::read_signatures(ptx(launch), launch.ptx).entries.at(0).name;
    found.ptx = folder_.resolve(launch.ptx);
    found.has_own_cluster = ptx(launch).find(".reqnctapercluster") != std::string::npos;
    return found;
  }

  /// Does nothing for a problem where the kernel has no time.
  void require_same_launch(std::size_t problem, const Kernel& kernel) const {
    const Verdicts& run = tuning_.results.runs[problem];
    const Verdict* verdict = find_verdict(run, kernel.id);
    if (verdict == nullptr || !can_win(*verdict)) return;
    constexpr std::uint32_t kAnySmCount = 132;  // For a run that recorded none.
    const ProblemPlan& one = plans_[problem];
    const std::optional<std::string> difference =
        first_difference(kernel.run, one.plan, measured(problem, kernel.id),
                         run.device.sm_count > 0 ? run.device.sm_count : kAnySmCount);
    if (!difference) return;
    throw InputError(
        "{}: the export would not launch {} as it was measured: by the plan's formulas, {}; run 'ptxtune tune' again, "
        "which "
        "plans afresh and resumes",
        one.file.string(), report::label_of(kernel.dims, kernel.id), *difference);
  }

  bool is_kept(std::size_t problem, const std::string& id) {
    const Candidate* candidate = plans_[problem].candidate(id);
    return candidate != nullptr && std::ranges::all_of(candidate->launches, [&](const Launch& launch) {
             return fs::exists(cubin(problem, id, launch));
           });
  }

 private:
  [[nodiscard]] std::string ptx(const Launch& launch) const {
    return read_code(folder_.resolve(launch.ptx), kMaxJsonBytes);
  }

  /// A key names the driver too, and merged shards may have had several. Then the whole plan must be the same.
  [[nodiscard]] bool was_measured(std::size_t problem, const Candidate& candidate) const {
    const Verdicts& run = tuning_.results.runs[problem];
    const Plan& plan = plans_[problem].plan;
    std::string& shared = shared_keys_[problem];
    if (shared.empty()) shared = shared_key(setup_digest(plan, folder_), run.settings, run.device);
    return find_verdict(run, candidate.id)->key == fingerprint(shared + candidate_digest(candidate, folder_)) ||
           run.plan_digest == plan_digest(plan, folder_);
  }

  const Tuning& tuning_;
  const std::vector<ProblemPlan>& plans_;
  PlanFolder folder_;
  std::map<std::pair<fs::path, std::string>, fs::path> cubins_;
  mutable std::map<std::size_t, std::string> shared_keys_;  ///< By problem.
};

void add_init(KernelCode& code, const Buffer& buffer) {
  if (buffer.role == Role::kIn || buffer.role == Role::kInout) return;
  if (std::holds_alternative<std::monostate>(buffer.init)) return;
  const auto* fill = std::get_if<FillInit>(&buffer.init);
  const Bits ones = 0x0101010101010101U >> (64 - 8 * size_of(buffer.type));
  if (fill != nullptr && fill->value == (fill->value & 0xffU) * ones) {
    code.resets.push_back({buffer.name, static_cast<std::uint8_t>(fill->value)});
  } else if (fill != nullptr) {
    code.initial_values.push_back({buffer.name, buffer.type, fill->value});
  } else {
    code.other_inits.push_back(buffer.name);
  }
}

std::string varying_symbol_of(const Candidate& candidate) {
  std::map<std::pair<std::string_view, std::string_view>, const Arg*> firsts;
  for (const Launch& launch : candidate.launches) {
    for (const Symbol& symbol : launch.symbols) {
      if (*firsts.try_emplace({launch.code_file(), symbol.name}, &symbol.value).first->second != symbol.value)
        return symbol.name;
    }
  }
  return "";
}

void require_whole_outputs(const Tuning& tuning, const Kernel& kernel) {
  if (kernel.service.partly_written.empty()) return;
  throw InputError(
      "{0}: {1} writes only a part of '{2}', an `out` buffer with an init, so a launcher would overwrite the rest. Say "
      "which is meant, and tune again: role = \"inout\" keeps the caller's data, and fills = [\"{2}\"] in the first "
      "[[launch]] clears it",
      tuning.name, report::label_of(kernel.dims, kernel.id), kernel.service.partly_written.front());
}

/// For results without probes. A run that was interrupted has them coming, and a finished one is of an earlier release.
void doubt_whole_outputs(const Tuning& tuning, const std::string& buffer) {
  const std::string doubt = fmt::format(
      "{}: each call would clear all of '{}', and no probe shows that the kernel writes all of it; run `tune` again, "
      "which resumes",
      tuning.name, buffer);
  if (!tuning.results.sweep.complete && !tuning.results.sweep.budget_exhausted) throw InputError("{}", doubt);
  log::warn("{}", doubt);
}

}  // namespace

std::vector<KernelCode> measured_code(const Tuning& tuning, const std::vector<ProblemPlan>& plans, Table& table) {
  CodeFinder finder(tuning, plans);
  std::vector<KernelCode> all;
  std::set<std::string> unknown;
  for (Kernel& kernel : table.kernels) {
    require_whole_outputs(tuning, kernel);
    KernelCode& code = all.emplace_back();
    code.varying_symbol = varying_symbol_of(finder.measured(kernel.home, kernel.id));
    for (std::size_t at = 0; at < kernel.origins.size(); ++at)
      code.launches.push_back(finder.code(kernel.origins[at], kernel.id, kernel.run.launches[at]));
    for (std::size_t p = 0; p < table.problems.size(); ++p) {
      if (table.problems[p].family == kernel.family) finder.require_same_launch(p, kernel);
    }
    for (const Buffer& buffer : buffers_of(plans[kernel.home].plan, finder.measured(kernel.home, kernel.id))) {
      add_init(code, buffer);
      if (is_cleared_output(buffer) && std::ranges::none_of(table.kernels, &Kernel::was_probed))
        unknown.insert(buffer.name);
    }
  }
  if (!unknown.empty()) doubt_whole_outputs(tuning, *unknown.begin());
  return all;
}

bool choose_among_kept(Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  CodeFinder finder(tuning, plans);
  const Sweep& sweep = tuning.results.sweep;
  bool all_kept = true;
  for (std::size_t p = 0; p < plans.size(); ++p) all_kept &= finder.is_kept(p, sweep.problems[p].chosen.value());
  if (all_kept) return false;
  return choose_kernels_among(tuning.results, [&](std::size_t problem, const std::string& id) {
    return finder.is_kept(problem, id) && tuning.may_ship(problem, id);
  });
}

}  // namespace ptxtune::exporter
