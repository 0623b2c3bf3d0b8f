#include "interchange/folder_pairs.hpp"

#include <algorithm>
#include <map>

#include "base/earlier_results.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/results.hpp"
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

}  // namespace

std::optional<FolderPairs> pair_sweeps(const fs::path& before, const fs::path& after) {
  std::vector<ListedFile> old_files = listed_verdicts(before);
  std::vector<ListedFile> new_files = listed_verdicts(after);
  FolderPairs found{.are_plans = old_files.empty() && new_files.empty()};
  if (found.are_plans) {
    old_files = listed_plans(before);
    new_files = listed_plans(after);
  }
  if (old_files.empty() || new_files.empty()) return std::nullopt;
  for (const auto& [problem, file] : old_files) {
    const auto other = std::ranges::find(new_files, problem, &ListedFile::problem);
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
  for (const ListedFile& left : new_files) found.only_new.push_back(config_text(left.problem));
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
