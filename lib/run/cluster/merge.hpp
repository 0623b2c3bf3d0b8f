#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/results.hpp"

namespace ptxtune::cluster {

struct ShardFile {
  std::string origin;
  Verdicts verdicts;
};

/// Joins all shards of one plan, given in any order. Throws InputError for shards of different plans, settings or
/// GPU models, and names any that are missing. The winner is provisional: see `Verdicts::merged_shards`.
Verdicts merge_shards(std::vector<ShardFile> shards);

/// Throws InputError when one of the files holds anything but results of this kernel for a whole plan.
void check_output(const RunFiles& files, const std::string& kernel);

/// Reads the shards' results, and writes what merge_shards() makes of each problem. Nothing is written unless all of
/// them merge.
Results merge_files(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);

}  // namespace ptxtune::cluster
