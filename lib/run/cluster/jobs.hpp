#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/run_options.hpp"

namespace ptxtune::cluster {

/// Slurm gives a job one core unless asked, and the runner assembles PTX on others while it measures.
inline constexpr std::string_view kDefaultCpus = "--cpus-per-task=4";

/// A plan to run as a job array. Paths are absolute, and the same on every node.
struct Submission {
  std::filesystem::path plan;
  std::filesystem::path output;
  std::optional<std::filesystem::path> verdicts_folder;  ///< As in RunFiles.
  std::filesystem::path programs;                        ///< The folder of ptxtune and ptxtune-runner.
  std::string kernel;
  std::uint32_t shards = 1;
  std::optional<std::uint32_t> max_parallel;
  RunOptions options;
  std::vector<std::string> sbatch_flags;  ///< For both jobs.
  bool default_cpus = false;              ///< Whether to ask for kDefaultCpus, where the cluster grants them.

  /// Where the shards and the logs go.
  [[nodiscard]] std::filesystem::path work_folder() const { return output.string() + ".shards"; }
  [[nodiscard]] std::filesystem::path shard_file(const std::string& index) const;
  [[nodiscard]] std::filesystem::path final_log() const { return work_folder() / "final.log"; }
  /// The final job's script makes this first. Without it, the job's exit code is Slurm's own.
  [[nodiscard]] std::filesystem::path start_mark() const { return work_folder() / "final.started"; }
};

/// What sbatch takes: its flags, and a script on its standard input.
struct BatchJob {
  std::vector<std::string> flags;
  std::string script;
};

BatchJob array_job(const Submission& submission);
/// Merges the shards and races their finalists. Whoever queues it adds its dependency on the array, and the array's
/// cluster.
BatchJob final_job(const Submission& submission);

/// A shell script that queues both jobs.
std::string as_shell_script(const Submission& submission);

}  // namespace ptxtune::cluster
