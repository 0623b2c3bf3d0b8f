#include "workloads/resident/table_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune::resident {

TableFolder::TableFolder(fs::path folder) : folder_(std::move(folder)) {
  constexpr std::array kOtherKinds{".toml", ".dl", ".lp", ".json", ".md", ".npy", ".py", ".sh", ".log"};
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    const fs::path name = entry.path().filename();
    const fs::path unpacked = lower_case(name.extension().string()) == ".gz" ? name.stem() : name;
    std::error_code broken;
    if (entry.is_directory(broken) || name.string().ends_with('~') ||
        std::ranges::count(kOtherKinds, lower_case(unpacked.extension().string())) > 0)
      continue;
    stems_[name.string()] = unpacked.stem().string();
  }
  if (error) throw InputError("cannot list {}: {}", folder_.string(), error.message());
}

std::vector<std::string> TableFolder::files_for(const std::string& relation) const {
  std::vector<std::string> exact;
  std::vector<std::string> alike;
  for (const auto& [name, stem] : stems_) {
    if (stem == relation) exact.push_back(name);
    if (lower_case(stem) == lower_case(relation)) alike.push_back(name);
  }
  return exact.empty() ? alike : exact;
}

fs::path TableFolder::table(const std::string& relation) const {
  const std::vector<std::string> found = files_for(relation);
  if (found.size() == 1) return folder_ / found.front();
  if (!found.empty())
    throw InputError("{} has more than one table for '{}' ({}); keep one", folder_.string(), relation,
                     fmt::join(found, ", "));
  std::vector<std::string> stems;
  stems.reserve(stems_.size());
  for (const auto& file : stems_) stems.push_back(file.second);
  throw InputError("{0} has no table for the input relation '{1}', such as {1}.tsv{2}", folder_.string(), relation,
                   suggestion(relation, stems));
}

}  // namespace ptxtune::resident
