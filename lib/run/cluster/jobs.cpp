#include "cluster/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include "base/text.hpp"

namespace ptxtune::cluster {
namespace {

std::string shell_words(const std::vector<std::string>& texts) {
  std::string line;
  for (const std::string& text : texts) line += " " + shell_word(text);
  return line;
}

/// Slurm expands % in a log's name.
std::string literal_log_path(const std::filesystem::path& path) {
  std::string text;
  for (const char c : path.string()) text.append(c == '%' ? 2 : 1, c);
  return text;
}

/// Never passes --fresh, with which a requeued job would throw away its own work.
std::string runner_command(const Submission& submission, RunOptions options) {
  options.fresh = false;
  return fmt::format("exec {} {}{}", shell_word((submission.programs / "ptxtune-runner").string()),
                     shell_word(submission.plan.string()), shell_words(runner_arguments(options)));
}

/// The user's flags come last, so that they win.
std::vector<std::string> flags_for(const Submission& submission, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"--parsable", "--requeue", "--open-mode=append", "--nodes=1", "--ntasks=1"});
  flags.insert(flags.end(), submission.sbatch_flags.begin(), submission.sbatch_flags.end());
  return flags;
}

}  // namespace

std::filesystem::path Submission::shard_file(const std::string& index) const {
  return work_folder() / fmt::format("{}-of-{}.json", index, shards);
}

BatchJob array_job(const Submission& submission) {
  RunOptions options = submission.options;
  options.save_outputs.reset();
  const std::string limit = submission.max_parallel ? fmt::format("%{}", *submission.max_parallel) : "";
  return {flags_for(submission, {"--job-name=ptxtune-" + submission.kernel,
                                 fmt::format("--array=0-{}{}", submission.shards - 1, limit),
                                 fmt::format("--output={}/%a.log", literal_log_path(submission.work_folder()))}),
          fmt::format("#!/bin/sh\nfolder={}\n{} --shard \"$SLURM_ARRAY_TASK_ID/{}\" -o \"$folder/{}\"\n",
                      shell_word(submission.work_folder().string()), runner_command(submission, options),
                      submission.shards, submission.shard_file("$SLURM_ARRAY_TASK_ID").filename().string())};
}

BatchJob final_job(const Submission& submission) {
  const std::string output = shell_word(submission.output.string());
  // With a pattern, `merge` itself names the shards that are missing. Its exit code 1 is only "no winner so far".
  return {flags_for(submission, {"--job-name=ptxtune-final-" + submission.kernel,
                                 "--output=" + literal_log_path(submission.final_log())}),
          fmt::format("#!/bin/sh\nfolder={}\ntrue >\"$folder\"/{} || exit 3\n{} merge \"$folder\"/{} -o {}\nstatus=$?\n"
                      "[ \"$status\" -le 1 ] || exit \"$status\"\n{} -o {}\n",
                      shell_word(submission.work_folder().string()), submission.start_mark().filename().string(),
                      shell_word((submission.programs / "ptxtune").string()),
                      submission.shard_file("*").filename().string(), output,
                      runner_command(submission, submission.options), output)};
}

std::string as_shell_script(const Submission& submission) {
  const BatchJob array = array_job(submission);
  const BatchJob last = final_job(submission);
  const std::string folder = shell_word(submission.work_folder().string());
  const std::string output = shell_word(submission.output.string());
  std::string clearing = fmt::format("rm -f {}/*-of-{}.json* {}.journal\n", folder, submission.shards, output);
  if (const auto& verdicts = submission.verdicts_folder) {
    clearing += fmt::format("rm -f {}/*-of-{}/*.json* {}/*.json.journal\n", folder, submission.shards,
                            shell_word(verdicts->string()));
  }
  const std::string cpus =
      submission.default_cpus
          ? fmt::format("{}\nsbatch --test-only $cpus{} --wrap=true 2>/dev/null || cpus=", kDefaultCpus,
                        shell_words(array.flags))
          : "";
  return fmt::format(
      "set -e\nmkdir -p {}\n{}cpus={}\narray=$(sbatch $cpus{} <<'END'\n{}END\n)\n"
      "case $array in *\\;*) cluster=--clusters=${{array##*;}} ;; *) cluster= ;; esac\n"
      "sbatch $cpus{} --dependency=\"afterany:${{array%%;*}}\" $cluster <<'END'\n{}END\n",
      folder, submission.options.fresh ? clearing : "", cpus, shell_words(array.flags), array.script,
      shell_words(last.flags), last.script);
}

}  // namespace ptxtune::cluster
