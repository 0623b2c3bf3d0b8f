#include "tuner/whole_program.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "formats/serialize.hpp"
#include "program/study.hpp"

namespace ptxtune::tune {
namespace {

/// Until its program has run, nothing may export the winner.
void write_as_unconfirmed(const std::filesystem::path& file, Verdicts verdicts) {
  std::ranges::find(verdicts.candidates, verdicts.best, &Verdict::id)->cautions.insert(Caution::kUnaudited);
  write_verdicts(file, verdicts);
}

std::string note_of(const program::Confirmation& found, const Verdict& winner) {
  const std::string predicted = fmt::format("{:.4g} ms was predicted", metric_of(winner, kTimeMetric).value().value);
  if (found.winner_ms == found.written_ms)
    return fmt::format("the program's own kernel time is {:.4g} ms, as written; {}", found.written_ms, predicted);
  return fmt::format(
      "the program's own kernel time is {:.4g} ms as written and {:.4g} ms with the winner ({:.2f}×); {}",
      found.written_ms, found.winner_ms, found.written_ms / found.winner_ms, predicted);
}

/// Where the program's own launches give other outputs in the runner, no verdict of the others means anything.
void doubt_if_not_replayed(Verdicts& verdicts, const program::Study& study) {
  for (const Verdict& verdict : verdicts.candidates) {
    if (!went_wrong(verdict) || !study.is_as_written(verdict.dims)) continue;
    verdicts.doubt = {
        Doubt::Kind::kDisagreement,
        fmt::format("The program as written fails when its recorded launches are run again: {}. It may have that "
                    "fault, give other outputs in each run, or use memory that the host writes without a copy. "
                    "--scratch NAME leaves a buffer unchecked, and a spec's [check] sets tolerances",
                    verdict.detail)};
    rank(verdicts);
  }
}

}  // namespace

bool is_program(const spec::Problems& problems) {
  return std::holds_alternative<spec::ProgramSpec>(problems.front().spec.subject);
}

Tuned tune_program(const spec::Problems& problems, const Options& options, const RunJob& run_job) {
  program::Study study(problems.front(), options.planner.jobs != 0 ? options.planner.jobs : core_count(),
                       options.run.device);
  spec::Problems aimed = problems;
  aimed.front().spec.arch = study.arch().name();
  while (true) {
    Tuned tuned = run_job(aimed, [&](const spec::Spec& /*spec*/) { return study.blueprint(); });
    if (!tuned.results) return tuned;
    Verdicts verdicts = read_verdicts(*tuned.results);
    doubt_if_not_replayed(verdicts, study);
    if (verdicts.best) {
      const Verdict& winner = *find_verdict(verdicts, *verdicts.best);
      write_as_unconfirmed(*tuned.results, verdicts);
      const program::Confirmation found = study.confirm(winner.dims);
      if (!found.holds) continue;
      verdicts.notes.push_back(note_of(found, winner));
    }
    write_verdicts(*tuned.results, verdicts);
    return {verdicts.doubt ? ExitCode::kNo : tuned.code, tuned.results};
  }
}

}  // namespace ptxtune::tune
