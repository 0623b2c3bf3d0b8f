#include "interchange/folder_pairs.hpp"

#include <algorithm>
#include <map>

#include "base/earlier_results.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/sweep.hpp"
#include "interchange/file_kind.hpp"

namespace ptxtune::interchange {
namespace {

struct FoundFile {
  fs::path path;
  FileKind kind;
};
/// By relative path, without ".gz".
using FoundFiles = std::map<std::string, FoundFile>;

FoundFiles json_files_below(const fs::path& folder) {
  FoundFiles files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    fs::path name = entry.path().lexically_relative(folder);
    const bool packed = name.extension() == ".gz";
    if (packed) name.replace_extension();
    if (name.extension() != ".json" || entry.is_directory() || entry.is_other()) continue;
    if (name.parent_path().extension() == kEarlierFolderSuffix) continue;
    if (packed && fs::exists(folder / name)) name += ".gz";
    const FileKind kind = kind_of_file(entry.path());
    // These only list files that are found here too.
    if (kind != FileKind::kSweep && kind != FileKind::kSweepPlan) files[name.string()] = {entry.path(), kind};
  }
  return files;
}

bool holds_results(FileKind kind) { return kind != FileKind::kUnknown && kind != FileKind::kPlan; }

bool any_results(const FoundFiles& files) {
  return std::any_of(files.begin(), files.end(), [](const auto& file) { return holds_results(file.second.kind); });
}

struct ProblemFile {
  ProblemValues problem;
  fs::path file;
};
using ProblemFiles = std::vector<ProblemFile>;

ProblemFiles verdict_files(const fs::path& path) {
  ProblemFiles files;
  const std::optional<fs::path> sweep = find_sweep(path);
  if (!sweep) return files;
  for (const SweptProblem& one : read_sweep(*sweep).problems)
    files.push_back({one.problem, sweep->parent_path() / one.verdicts});
  return files;
}

ProblemFiles plan_files(const fs::path& path) {
  ProblemFiles files;
  const fs::path folder = file_or_inside(path, "plan.json").parent_path();
  const SweepPlan plan = read_if_sweep_plan(path).value_or(SweepPlan{});
  for (const PlannedProblem& one : plan.problems) files.push_back({one.problem, folder / one.plan_file()});
  return files;
}

}  // namespace

std::optional<FolderPairs> pair_sweeps(const fs::path& before, const fs::path& after) {
  ProblemFiles old_files = verdict_files(before);
  ProblemFiles new_files = verdict_files(after);
  FolderPairs found{.are_plans = old_files.empty() && new_files.empty()};
  if (found.are_plans) {
    old_files = plan_files(before);
    new_files = plan_files(after);
  }
  if (old_files.empty() || new_files.empty()) return std::nullopt;
  for (const auto& [problem, file] : old_files) {
    const auto other = std::ranges::find(new_files, problem, &ProblemFile::problem);
    if (other == new_files.end()) {
      found.only_old.push_back(config_text(problem));
      continue;
    }
    if (fs::exists(other->file)) {
      found.pairs.push_back({config_text(problem), file, other->file});
    } else {
      found.only_old.push_back(config_text(problem));
    }
    new_files.erase(other);
  }
  for (const ProblemFile& left : new_files) found.only_new.push_back(config_text(left.problem));
  if (!found.pairs.empty()) return found;
  throw InputError("cannot compare {} with {}: the two sweeps have no problem in common", before.string(),
                   after.string());
}

FolderPairs pair_folders(const fs::path& before, const fs::path& after) {
  const FoundFiles old_files = json_files_below(before);
  const FoundFiles new_files = json_files_below(after);
  const bool results = any_results(old_files) || any_results(new_files);
  const auto wanted = [&](const FoundFile& file) {
    return results ? holds_results(file.kind) : file.kind == FileKind::kPlan;
  };
  FolderPairs found{.are_plans = !results};
  for (const auto& [name, file] : old_files) {
    const auto other = new_files.find(name);
    if (other == new_files.end()) {
      if (wanted(file)) found.only_old.push_back(name);
    } else if (wanted(file) || wanted(other->second)) {  // A damaged file is paired too, so that it is reported.
      found.pairs.push_back({name, file.path, other->second.path});
    }
  }
  for (const auto& [name, file] : new_files) {
    if (wanted(file) && !old_files.contains(name)) found.only_new.push_back(name);
  }
  if (found.pairs.empty() && (found.only_old.empty() || !found.only_new.empty())) {
    throw InputError(
        "cannot compare {} with {}: no {} has the same name in both ({} only in the first, {} only in the "
        "second); name two files instead",
        before.string(), after.string(), results ? "results file" : "plan or results file", found.only_old.size(),
        found.only_new.size());
  }
  return found;
}

}  // namespace ptxtune::interchange
