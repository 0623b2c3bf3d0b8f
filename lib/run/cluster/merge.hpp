#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/sweep.hpp"

namespace ptxtune::cluster {

struct ShardFile {
  std::string origin;
  Verdicts verdicts;
};

/// Joins all shards of one plan, given in any order. Throws InputError for shards of different plans, settings or
/// GPU models, and names any that are missing. The winner is provisional: see `Verdicts::merged_shards`.
Verdicts merge_shards(std::vector<ShardFile> shards);

/// Throws InputError when `output` holds anything but verdicts of this kernel for a whole plan.
void check_output(const std::filesystem::path& output, const std::string& kernel);

/// Reads the files, and writes what merge_shards() makes of them.
Verdicts merge_files(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);

/// The same for the shards of a sweep, problem by problem. Nothing is written unless all of them merge.
SweepResults merge_sweeps(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);

}  // namespace ptxtune::cluster
