#include "cluster/merge.hpp"

#include <memory>
#include <set>

#include "base/files.hpp"
#include "base/log.hpp"
#include "formats/kernel_table.hpp"
#include "ptxtune/commands.hpp"

namespace ptxtune::app {
namespace {

struct MergeFlags {
  std::vector<std::string> inputs;
  std::string output;
};

ExitCode run_merge(const MergeFlags& flags) {
  const Results merged = cluster::merge_files({flags.inputs.begin(), flags.inputs.end()}, flags.output);
  std::set<std::string> notes;
  for (std::size_t p = 0; p < merged.runs.size(); ++p) {
    const Verdicts& run = merged.runs[p];
    for (const std::string& note : run.notes) {
      if (notes.insert(note).second) log::warn("{}", note);
    }
    if (is_stream(merged.file)) continue;
    const Verdict* best = find_verdict(run, run.best.value_or(""));
    fmt::print("{}: {} candidates from {} shards; {}\n", merged.verdicts_file(p).string(), run.candidates.size(),
               run.merged_shards, best != nullptr ? "fastest so far: " + config_text(best->dims) : "none is right");
  }
  if (!kernels_of(merged.sweep).empty())
    log::info("`ptxtune-runner PLAN -o {}` races the finalists on one device", merged.file.string());
  return merged.has_every_winner() ? ExitCode::kDone : ExitCode::kNo;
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
