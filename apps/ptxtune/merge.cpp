#include "cluster/merge.hpp"

#include <memory>
#include <set>

#include "base/files.hpp"
#include "base/log.hpp"
#include "ptxtune/commands.hpp"

namespace ptxtune::app {
namespace {

struct MergeFlags {
  std::vector<std::string> inputs;
  std::string output;
};

ExitCode merge_sweep(const MergeFlags& flags) {
  const SweepResults merged = cluster::merge_sweeps({flags.inputs.begin(), flags.inputs.end()}, flags.output);
  std::set<std::string> notes;
  for (const Verdicts& run : merged.runs) notes.insert(run.notes.begin(), run.notes.end());
  for (const std::string& note : notes) log::warn("{}", note);
  fmt::print("{}: {} problems from {} shards\n", merged.file.string(), merged.runs.size(), flags.inputs.size());
  log::info("`ptxtune-runner PLAN -o {}` races the finalists on one device", merged.file.string());
  return merged.has_every_winner() ? ExitCode::kDone : ExitCode::kNo;
}

ExitCode run_merge(const MergeFlags& flags) {
  if (find_sweep(flags.inputs.front())) return merge_sweep(flags);
  const Verdicts merged = cluster::merge_files({flags.inputs.begin(), flags.inputs.end()}, flags.output);
  for (const std::string& note : merged.notes) log::warn("{}", note);
  const Verdict* best = find_verdict(merged, merged.best.value_or(""));
  if (!is_stream(flags.output)) {
    fmt::print("{}: {} candidates from {} shards; {}\n", flags.output, merged.candidates.size(), merged.merged_shards,
               best != nullptr ? "fastest so far: " + config_text(best->dims) : "none is right");
  }
  if (best == nullptr) return ExitCode::kNo;
  log::info("`ptxtune-runner PLAN -o {}` races the finalists on one device", flags.output);
  return ExitCode::kDone;
}

}  // namespace

void add_merge_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<MergeFlags>();
  CLI::App& command = *app.add_subcommand("merge", "Join the verdict files of a plan's shards");
  command.add_option("verdicts", flags->inputs, "One file for each shard")->type_name("VERDICTS")->required();
  command.add_option("-o,--output", flags->output, "The verdict file to write")->type_name("FILE")->required();
  command.callback([flags, &action] { action = [flags] { return run_merge(*flags); }; });
}

}  // namespace ptxtune::app
