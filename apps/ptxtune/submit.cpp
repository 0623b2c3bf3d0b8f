#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "cluster/merge.hpp"
#include "cluster/slurm.hpp"
#include "common/run_flags.hpp"
#include "formats/results.hpp"
#include "ptxtune/commands.hpp"

namespace ptxtune::app {
namespace {

struct SubmitFlags {
  cluster::Submission submission;
  std::string plan;
  std::string output;
  std::vector<std::string> other_sbatch_flags;
  bool dry_run = false;
  bool wait = false;
};

std::vector<std::string> sbatch_flags_of(const SubmitFlags& flags) {
  std::vector<std::string> all = flags.submission.sbatch_flags;
  all.insert(all.end(), flags.other_sbatch_flags.begin(), flags.other_sbatch_flags.end());
  const auto asks_for_gpus = [](const std::string& flag) {
    return flag.starts_with("--gpus") || flag.starts_with("--gres=") || flag.starts_with("-G");
  };
  if (std::none_of(all.begin(), all.end(), asks_for_gpus)) all.insert(all.begin(), "--gres=gpu:1");
  return all;
}

bool chooses_cpus(const std::vector<std::string>& flags) {
  const auto is_about_cpus = [](const std::string& flag) {
    return flag.starts_with("--cpus-per-") || flag.starts_with("--mincpus") || flag.starts_with("-c");
  };
  return std::ranges::any_of(flags, is_about_cpus) || std::getenv("SBATCH_CPUS_PER_GPU") != nullptr;
}

cluster::Submission settle_submission(const SubmitFlags& flags) {
  cluster::Submission submission = flags.submission;
  const PlanList plans = read_plan_list(flags.plan);
  submission.plan = fs::absolute(plans.file);
  std::size_t candidates = 0;
  for (std::size_t p = 0; p < plans.size(); ++p) {
    const Plan plan = plans.read(p);
    candidates = std::max(candidates, plan.candidates.size());
    submission.kernel = plan.kernel;
  }
  if (candidates == 0) throw InputError("{}: the plan has no candidates to measure", flags.plan);
  if (submission.shards > candidates) {
    submission.shards = static_cast<std::uint32_t>(candidates);
    log::warn("the plan has only {0} candidates, so it gets {0} shards", submission.shards);
  }
  const RunFiles files = flags.output.empty() ? RunFiles::in_folder(submission.plan.parent_path(), plans.sweep)
                                              : RunFiles(fs::absolute(flags.output), plans.sweep);
  submission.output = files.output();
  submission.verdicts_folder = files.verdicts_folder();
  if (submission.output.string().find_first_of("\\\n") != std::string::npos) {
    throw InputError("{}: Slurm cannot log to a path with a backslash or a newline; choose another with -o",
                     submission.output.string());
  }
  cluster::check_output(files, submission.kernel);
  if (auto& folder = submission.options.save_outputs) folder = fs::absolute(*folder);
  submission.programs = executable_path().parent_path();
  if (!fs::exists(submission.programs / "ptxtune-runner")) {
    throw MachineError("there is no ptxtune-runner in {}; keep the two programs together",
                       submission.programs.string());
  }
  submission.sbatch_flags = sbatch_flags_of(flags);
  submission.default_cpus = !chooses_cpus(submission.sbatch_flags);
  return submission;
}

void print_final_log(const cluster::Submission& submission) {
  // Opening the folder makes an NFS client see the files that another node has just made.
  std::error_code unreadable;
  const fs::directory_iterator refreshed(submission.work_folder(), unreadable);
  if (fs::exists(submission.final_log())) std::fputs(read_file(submission.final_log()).c_str(), stderr);
}

ExitCode await_final_job(const cluster::Submission& submission, const cluster::QueuedJobs& jobs) {
  catch_interrupts();
  std::optional<cluster::JobEnd> end;
  try {
    end = cluster::wait_for(jobs.last);
  } catch (const MachineError& error) {
    print_final_log(submission);
    throw MachineError("{}; the logs are in {}, and any results in {}", error.what(), submission.work_folder().string(),
                       submission.output.string());
  }
  if (!end) {
    log::warn("the jobs go on; `scancel {}{} {}` stops them",
              jobs.array.cluster.empty() ? "" : "--clusters=" + jobs.array.cluster + " ", jobs.array.number,
              jobs.last.number);
    return interrupt_exit_code();
  }
  print_final_log(submission);
  const std::string ending = fmt::format("job {} ended as {} ({})", jobs.last.number, end->state, end->cause);
  const int code = end->exit_code.value_or(-1);
  if (code != 0 && !fs::exists(submission.start_mark())) {
    throw MachineError("{} before its script began; {}", ending,
                       end->state == "FAILED"
                           ? fmt::format("check that the nodes can write to {}, or choose a shared folder with -o",
                                         submission.work_folder().string())
                           : "submitting again resumes");
  }
  if (code == 0 || code == 1) return static_cast<ExitCode>(code);
  throw Error(
      code == 2 ? ExitCode::kBadInput : ExitCode::kMachine,
      fmt::format("{}; the logs are in {}, and submitting again resumes", ending, submission.work_folder().string()));
}

ExitCode run_submit(const SubmitFlags& flags) {
  const cluster::Submission submission = settle_submission(flags);
  if (flags.dry_run) {
    fmt::print("{}", cluster::as_shell_script(submission));
    return ExitCode::kDone;
  }
  const cluster::QueuedJobs jobs = cluster::queue_jobs(submission);
  fmt::print("job array {} measures {} shards; then job {} writes {}\n", jobs.array.number, submission.shards,
             jobs.last.number, submission.output.string());
  std::fflush(stdout);
  return flags.wait ? await_final_job(submission, jobs) : ExitCode::kDone;
}

void add_slurm_flags(CLI::App& command, SubmitFlags& flags) {
  const auto pass_on = [&](const std::string& name, const char* value, const char* help) {
    const auto take = [&flags, name](const std::string& text) {
      flags.submission.sbatch_flags.push_back(name + "=" + text);
    };
    command.add_option_function<std::string>(name, take, help)->type_name(value)->group("Passed to sbatch");
  };
  pass_on("--partition", "NAME", "The partition");
  pass_on("--account", "NAME", "The account to charge");
  pass_on("--qos", "NAME", "The quality of service");
  pass_on("--gres", "LIST", "Resources of each job (default gpu:1)");
  pass_on("--gpus", "[TYPE:]N", "GPUs of each job, in place of --gres");
  pass_on("--cpus-per-task", "N", "Cores of each job (default 4)");
  pass_on("--constraint", "LIST", "Features that the nodes must have");
  pass_on("--time", "LIMIT", "Time limit of each job");
  command.add_option("--sbatch-arg", flags.other_sbatch_flags, "Any other flag, as in --sbatch-arg=--mem=16G")
      ->type_name("FLAG")
      ->allow_extra_args(false)
      ->group("Passed to sbatch");
}

}  // namespace

void add_submit_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<SubmitFlags>();
  cluster::Submission& submission = flags->submission;
  const CLI::Range counts(1, 1'000'000);
  CLI::App& command = *app.add_subcommand("submit", "Run a plan as a Slurm job array");
  command.add_option("plan", flags->plan, "A plan.json, or its folder")->type_name("PLAN")->required();
  command.add_option("--shards", submission.shards, "Tasks in the array")->type_name("N")->check(counts)->required();
  command
      .add_option("-o,--output", flags->output,
                  "The verdict file (default verdicts.json or sweep.json beside the plan)")
      ->type_name("FILE");
  command.add_option("--max-parallel", submission.max_parallel, "The most tasks at once")
      ->type_name("N")
      ->check(counts);
  command.add_flag("--dry-run", flags->dry_run, "Print the jobs as a shell script, and queue nothing");
  command.add_flag("--wait", flags->wait, "Wait for the final job, and exit as it does");
  add_run_flags(command, submission.options);
  for (const char* own : {"--shard", "--only"}) command.remove_option(command.get_option(own));
  add_slurm_flags(command, *flags);
  command.callback([flags, &action] { action = [flags] { return run_submit(*flags); }; });
}

}  // namespace ptxtune::app
