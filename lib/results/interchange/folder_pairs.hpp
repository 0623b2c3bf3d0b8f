#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ptxtune::interchange {

struct FilePair {
  std::string name;
  std::filesystem::path before;
  std::filesystem::path after;
};

struct FolderPairs {
  std::vector<FilePair> pairs;
  std::vector<std::string> only_old;
  std::vector<std::string> only_new;
  bool are_plans = false;
};

/// Pairs two sweeps' verdicts by problem; or their plans, when neither has results. Nothing unless both are sweeps.
/// Throws InputError when they share no problem.
std::optional<FolderPairs> pair_sweeps(const std::filesystem::path& before, const std::filesystem::path& after);

/// Pairs the results files below two folders by relative path, gzipped or not; or their plans, when neither folder has
/// results. Throws InputError when nothing pairs up, unless that is because the second has none.
FolderPairs pair_folders(const std::filesystem::path& before, const std::filesystem::path& after);

}  // namespace ptxtune::interchange
