#include "tuner/whole_program.hpp"

#include <algorithm>

#include <array>
#include "base/process.hpp"
#include "formats/serialize.hpp"
#include "program/study.hpp"

namespace ptxtune::tune {
namespace {

/// Until its program has run, nothing may export the winner.
void write_as_unconfirmed(const std::filesystem::path& file, Verdicts verdicts) {
  Verdict& winner = *std::ranges::find(verdicts.candidates, verdicts.best, &Verdict::id);
  winner.cautions.insert(Caution::kUnaudited);
  for (Verdict& verdict : verdicts.candidates) verdict.audit.reset();
  write_verdicts(file, verdicts);
}

std::string note_of(const ProgramTimes& found, const Verdict& winner) {
  const std::string predicted = fmt::format("{:.4g} ms was predicted", metric_of(winner, kTimeMetric).value().value);
  if (found.winner_ms == found.written_ms)
    return fmt::format("the program's own kernel time is {:.4g} ms, as written; {}", found.written_ms, predicted);
  return fmt::format(
      "the program's own kernel time is {:.4g} ms as written and {:.4g} ms with the winner ({:.2f}×); {}",
      found.written_ms, found.winner_ms, found.written_ms / found.winner_ms, predicted);
}

program::Outputs outputs_of(const Verdict& winner) {
  using enum Caution;
  const auto has = [&](Caution caution) { return winner.cautions.contains(caution); };
  return std::ranges::any_of(std::array{kPartialSums, kAtomicOrder, kRandomStream, kRoundedIntegers}, has)
             ? program::Outputs::kRelated
             : program::Outputs::kAlike;
}

/// How many times slower than the program as written the winner was measured to be. Only another objective allows that.
double price_in_time(const Verdicts& verdicts, const Verdict& winner) {
  const Verdict* start = find_verdict(verdicts, verdicts.start.value_or(""));
  if (verdicts.objective == kTimeMetric || start == nullptr || !can_win(*start)) return 1;
  return std::max(winner.summary.value().median_ms / start->summary.value().median_ms, 1.0);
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
      const program::Confirmation found =
          study.confirm(winner.dims, outputs_of(winner), price_in_time(verdicts, winner));
      if (!found.times) continue;
      verdicts.program = found.times;
      verdicts.notes.push_back(note_of(*found.times, winner));
      if (found.missing_line)
        verdicts.notes.push_back(
            fmt::format("with the winner, the program no longer prints \"{}\"", *found.missing_line));
    }
    if (!verdicts.doubt && 2 * std::ranges::count(verdicts.candidates, Status::kWrongResult, &Verdict::status) >
                               std::ssize(verdicts.candidates)) {
      verdicts.notes.emplace_back(
          "most configurations give other outputs than the program as written. If the knobs decide how one buffer "
          "is laid out, and other outputs answer for it, name it with --scratch");
    }
    write_verdicts(*tuned.results, verdicts);
    return {verdicts.doubt ? ExitCode::kNo : tuned.code, tuned.results};
  }
}

}  // namespace ptxtune::tune
