#include "cluster/slurm.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <sstream>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/journal_file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace ptxtune::cluster {
namespace {

constexpr Seconds kLongestPause{15};
constexpr int kMostFailedQueries = 20;

/// A site's sbatch may print other lines around "NUMBER" or "NUMBER;CLUSTER".
JobId job_id_in(const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const std::string number = line.substr(0, line.find(';'));
    if (number.empty() || number.find_first_not_of("0123456789") != std::string::npos) continue;
    return {number, line.substr(std::min(number.size() + 1, line.size()))};
  }
  throw MachineError("sbatch printed no job ID, but '{}'; see `squeue --me` for whether it queued a job",
                     trimmed(output));
}

JobId sbatch(BatchJob job) {
  const Fd script = memory_file("script");
  if (const int error = write_all(script.get(), job.script)) throw_file_error("write", "the job script", error);
  ::lseek(script.get(), 0, SEEK_SET);
  job.flags.insert(job.flags.begin(), "sbatch");
  Captured result;
  try {
    result = run_captured({.argv = std::move(job.flags), .descriptors = {{STDIN_FILENO, script.get()}}});
  } catch (const MachineError& error) {
    throw MachineError("{}; run this on a Slurm login node, or see the jobs with --dry-run", error.what());
  }
  if (result.status.code != 0) throw InputError("Slurm refused the job: {}", trimmed(result.err));
  if (!result.err.empty()) log::warn("{}", trimmed(result.err));
  return job_id_in(result.out);
}

Captured ask_about(const JobId& job, std::vector<std::string> command) {
  if (!job.cluster.empty()) command.insert(command.begin() + 1, "--clusters=" + job.cluster);
  command.push_back(job.number);
  return run_captured({.argv = std::move(command)});
}

/// The verdict files that the runner writes for this `-o`.
std::vector<fs::path> verdict_files_of(const fs::path& output, const Submission& submission) {
  std::vector<fs::path> files{output};
  if (!submission.is_sweep || !find_sweep(output)) return files;
  for (const SweptProblem& one : read_sweep(output).problems) files.push_back(output.parent_path() / one.verdicts);
  return files;
}

void discard_results(const Submission& submission) {
  for (const fs::path& file : verdict_files_of(submission.output, submission))
    JournalFile(file.string() + ".journal").clear();
  for (std::uint32_t index = 0; index < submission.shards; ++index) {
    for (const fs::path& file : verdict_files_of(submission.shard_file(std::to_string(index)), submission)) {
      JournalFile journal(file.string() + ".journal");  // Refuses while a task is at work on this shard.
      journal.clear();
      fs::remove(file);
    }
  }
}

std::string field_of(const std::string& record, const std::string& name) {
  const std::size_t at = record.find(" " + name + "=");
  if (at == std::string::npos) return {};
  const std::size_t start = at + name.size() + 2;
  return record.substr(start, record.find_first_of(" \n", start) - start);
}

std::optional<JobEnd> end_in(const std::string& record) {
  const std::string state = field_of(record, "JobState");
  if (state == "COMPLETED") return JobEnd{state, 0};
  const int code = std::atoi(field_of(record, "ExitCode").c_str());
  if (state == "FAILED") return JobEnd{state, code > 0 ? std::optional(code) : std::nullopt};
  for (const char* end : {"CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED"}) {
    if (state == end) return JobEnd{state, std::nullopt};
  }
  return std::nullopt;
}

void pause_unless_interrupted(Seconds pause) {
  constexpr Seconds kStep{0.05};
  for (; pause > Seconds::zero() && caught_signal() == 0; pause -= kStep) std::this_thread::sleep_for(kStep);
}

}  // namespace

QueuedJobs queue_jobs(const Submission& submission) {
  fs::create_directories(submission.work_folder());
  if (submission.options.fresh) discard_results(submission);
  fs::remove(submission.final_log());
  const JobId array = sbatch(array_job(submission));
  try {
    BatchJob last = final_job(submission);
    // Not afterok: a failed shard would leave the final job pending for ever, when it could say what is missing.
    last.flags.push_back("--dependency=afterany:" + array.number);
    return {array, sbatch(std::move(last))};
  } catch (const Error&) {
    if (ask_about(array, {"scancel"}).status.code != 0) log::warn("job array {} is still queued", array.number);
    throw;
  }
}

std::optional<JobEnd> wait_for(const JobId& job) {
  int failures = 0;
  for (Seconds pause{0.5}; caught_signal() == 0; pause = std::min(pause * 1.2, kLongestPause)) {
    const Captured answer = ask_about(job, {"scontrol", "--oneliner", "show", "job"});
    failures = answer.status.code == 0 ? 0 : failures + 1;
    if (failures == kMostFailedQueries) {
      throw MachineError("cannot ask Slurm about job {}, which may still be running: {}", job.number,
                         trimmed(answer.err));
    }
    if (std::optional<JobEnd> end = end_in(answer.out)) return end;
    pause_unless_interrupted(pause);
  }
  return std::nullopt;
}

}  // namespace ptxtune::cluster
