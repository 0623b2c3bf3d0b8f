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
#include "formats/results.hpp"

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

Captured run_sbatch(BatchJob job) {
  const Fd script = memory_file("script");
  if (const int error = write_all(script.get(), job.script)) throw_file_error("write", "the job script", error);
  ::lseek(script.get(), 0, SEEK_SET);
  job.flags.insert(job.flags.begin(), "sbatch");
  try {
    return run_captured({.argv = std::move(job.flags), .descriptors = {{STDIN_FILENO, script.get()}}});
  } catch (const MachineError& error) {
    throw MachineError("{}; run this on a Slurm login node, or see the jobs with --dry-run", error.what());
  }
}

/// Asked beforehand, because Slurm may queue a job that no node can hold, and leave it pending for ever.
bool grants_default_cpus(BatchJob job) {
  job.flags.insert(job.flags.begin(), {"--test-only", std::string(kDefaultCpus)});
  return run_sbatch(std::move(job)).status.code == 0;
}

JobId sbatch(BatchJob job, bool default_cpus) {
  if (default_cpus) job.flags.emplace(job.flags.begin(), kDefaultCpus);
  const Captured result = run_sbatch(std::move(job));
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
std::vector<fs::path> verdict_files_of(const fs::path& output) {
  std::vector<fs::path> files{output};
  for (const ListedFile& listed : listed_verdicts(output)) files.push_back(listed.file);
  return files;
}

void discard_results(const Submission& submission) {
  for (const fs::path& file : verdict_files_of(submission.output)) JournalFile(file.string() + ".journal").clear();
  for (std::uint32_t index = 0; index < submission.shards; ++index) {
    for (const fs::path& file : verdict_files_of(submission.shard_file(std::to_string(index)))) {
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

/// From a record as scontrol prints it. Its ExitCode is "CODE:SIGNAL".
std::optional<JobEnd> end_in(const std::string& record) {
  JobEnd end{.state = field_of(record, "JobState")};
  for (const char* name : {"ExitCode", "Reason", "NodeList"}) {
    const std::string value = field_of(record, name);
    if (value.empty() || value == "None" || value == "(null)") continue;
    end.cause += fmt::format("{}{}={}", end.cause.empty() ? "" : ", ", name, value);
  }
  const std::string status = field_of(record, "ExitCode");
  const int code = status.ends_with(":0") ? std::atoi(status.c_str()) : 0;
  if (end.state == "COMPLETED") end.exit_code = 0;
  if (end.state == "FAILED" && code > 0) end.exit_code = code;
  for (const char* state : {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL",
                            "DEADLINE", "PREEMPTED"}) {
    if (end.state == state) return end;
  }
  return std::nullopt;
}

struct JobRecord {
  std::optional<JobEnd> end;
  std::optional<std::string> failure;  ///< Why Slurm gave no answer this time.
};

/// The controller forgets a job MinJobAge after its end. The accounting database hears of that end a little late.
JobRecord accounted_record(const JobId& job) {
  const auto lost = [&](std::string_view why) {
    return MachineError("job {} has ended, but Slurm has forgotten how (MinJobAge), and sacct cannot say: {}",
                        job.number, why);
  };
  Captured answer;
  try {
    answer =
        ask_about(job, {"sacct", "--allocations", "--noheader", "--parsable2", "--format=State,ExitCode", "--jobs"});
  } catch (const MachineError& error) {
    throw lost(error.what());
  }
  if (answer.err.find("storage is disabled") != std::string::npos) throw lost(trimmed(answer.err));
  const std::vector<std::string> lines = split(answer.out, "\n");
  // A state may have more words, as in "CANCELLED by 1000".
  const std::vector<std::string> words = split(lines.empty() ? "" : lines.back(), "| ");
  if (answer.status.code == 0 && words.size() >= 2) {
    if (auto end = end_in(fmt::format(" JobState={} ExitCode={}", words.front(), words.back())))
      return {std::move(end)};
  }
  return {.failure = fmt::format("scontrol has forgotten it, and sacct says '{}'", trimmed(answer.out + answer.err))};
}

JobRecord record_of(const JobId& job) {
  const Captured answer = ask_about(job, {"scontrol", "--oneliner", "show", "job"});
  if (answer.status.code == 0) return {end_in(answer.out)};
  if (answer.err.find("Invalid job id") != std::string::npos) return accounted_record(job);
  return {.failure = std::string(trimmed(answer.err))};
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
  fs::remove(submission.start_mark());
  const bool default_cpus = submission.default_cpus && grants_default_cpus(array_job(submission));
  const JobId array = sbatch(array_job(submission), default_cpus);
  if (submission.default_cpus && !default_cpus)
    log::warn("Slurm refused {}, so each job gets the cluster's default; choose with --cpus-per-task N", kDefaultCpus);
  try {
    BatchJob last = final_job(submission);
    // Not afterok: a failed shard would leave the final job pending for ever, when it could say what is missing.
    last.flags.push_back("--dependency=afterany:" + array.number);
    // Given several clusters, sbatch chooses anew for each job, and a job's number holds in one only.
    if (!array.cluster.empty()) last.flags.push_back("--clusters=" + array.cluster);
    return {array, sbatch(std::move(last), default_cpus)};
  } catch (const Error&) {
    if (ask_about(array, {"scancel"}).status.code != 0) log::warn("job array {} is still queued", array.number);
    throw;
  }
}

std::optional<JobEnd> wait_for(const JobId& job) {
  int failures = 0;
  for (Seconds pause{0.5}; caught_signal() == 0; pause = std::min(pause * 1.2, kLongestPause)) {
    const JobRecord record = record_of(job);
    if (record.end) return record.end;
    failures = record.failure ? failures + 1 : 0;
    if (record.failure && failures == kMostFailedQueries)
      throw MachineError("cannot learn from Slurm whether or how job {} ended: {}", job.number, *record.failure);
    pause_unless_interrupted(pause);
  }
  return std::nullopt;
}

}  // namespace ptxtune::cluster
