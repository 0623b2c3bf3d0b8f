#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "cluster/jobs.hpp"

/// Slurm's own programs, found on PATH.
namespace ptxtune::cluster {

struct JobId {
  std::string number;
  std::string cluster;  ///< Empty for the default one.
};

struct QueuedJobs {
  JobId array;
  JobId last;
};

/// Queues both jobs or neither. Throws MachineError without Slurm, and InputError when it refuses a job.
QueuedJobs queue_jobs(const Submission& submission);

struct JobEnd {
  std::string state;             ///< As Slurm calls it: "COMPLETED", "TIMEOUT".
  std::optional<int> exit_code;  ///< Empty when it was stopped. Slurm also sets one for a job that it could not start.
  std::string cause;             ///< What else Slurm recorded: "ExitCode=0:53, Reason=JobLaunchFailure, NodeList=gpu7".
};

/// Empty when a signal ends the wait; the job goes on. Throws MachineError when Slurm cannot say how it ended.
std::optional<JobEnd> wait_for(const JobId& job);

}  // namespace ptxtune::cluster
