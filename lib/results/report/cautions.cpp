#include "report/cautions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/standings.hpp"
#include "report/words.hpp"

namespace ptxtune::report {

namespace {

/// What the runner found that limits trust in the winner's check.
void add_check_cautions(std::vector<std::string>& cautions, const Verdicts& verdicts, const Verdict& winner) {
  const auto count = [&](Caution caution) {
    return std::ranges::count_if(verdicts.candidates,
                                 [&](const Verdict& one) { return one.cautions.contains(caution); });
  };
  if (const auto agreeing = count(Caution::kAgreesWithMost); agreeing > 0) {
    cautions.push_back(fmt::format(
        "Doubtful reference: most configurations ({}) agree with each other but not with the first, which is the "
        "reference only because none was named. It may be the one that is wrong; name a reference under [check].",
        agreeing));
  }
  if (winner.audit) {
    for (const std::string& hazard : winner.audit->shared_hazards)
      cautions.push_back(fmt::format("Shared hazard: {}. No choice among them avoids that; mend the kernel.", hazard));
  }
  constexpr std::array<std::pair<Caution, std::string_view>, 4> kDifferences{
      {{Caution::kPartialSums,
        "Partial sums: configurations split an output into different numbers of parts, and only their sums were "
        "compared."},
       {Caution::kAtomicOrder, "Order from atomics: an output was compared in any order."},
       {Caution::kRandomStream,
        "Random streams: configurations draw different numbers, so an output was compared by its statistics."},
       {Caution::kRoundedIntegers, "Rounded integers: a few of them differ by one step between configurations."}}};
  for (const auto& [caution, text] : kDifferences) {
    if (count(caution) > 0) cautions.emplace_back(text);
  }
  if (winner.cautions.contains(Caution::kZerosPass)) {
    cautions.emplace_back(
        "Loose tolerance: an output of all zeros would pass this check, though zeros are not expected. Tighten "
        "the tolerance, or leave it out so that it follows the data.");
  }
  if (const auto differing = count(Caution::kNegativeInputs); differing > 0) {
    const std::string who = winner.cautions.contains(Caution::kNegativeInputs) ? "the winner"
                            : differing == 1                                   ? "another finalist"
                                                                               : "more than one other finalist";
    cautions.push_back(fmt::format(
        "Positive inputs only: {} disagrees with the reference on negative inputs. If those can occur, tune with "
        "init = \"normal\".",
        who));
  }
  if (std::ranges::count(winner.flags, kRemembersFlag) > 0) {
    cautions.emplace_back(
        "The winner seems to remember: it is much slower from fresh state than when it runs again. That is right "
        "only if what it keeps does not depend on its inputs.");
  }
  if (winner.cautions.contains(Caution::kCubinUnfit)) {
    cautions.emplace_back(
        "The plan's machine code does not fit this GPU, so the driver assembled the PTX, without any ptxas options. "
        "Plan again for this GPU.");
  }
  if (winner.flush == Flush::kRead) {
    cautions.emplace_back(
        "A contender asks L2 to evict its lines last. So that all start equally cold, the contenders were timed after "
        "a flush that reads, which gives lower times than the usual one.");
  }
  if (winner.cautions.contains(Caution::kUnaudited)) {
    cautions.emplace_back(
        "Not audited: the run ended before the winner's audit, so it cannot be exported yet. Run it again.");
  }
}

}  // namespace

bool is_unchecked(const Verdicts& verdicts) {
  const Verdict* winner = winner_of(verdicts);
  return winner != nullptr && !winner->checked;
}

std::vector<std::string> cautions_of(const Verdicts& verdicts) {
  std::vector<std::string> cautions;
  if (verdicts.replayed) cautions.emplace_back("Replayed: the times come from a recording; nothing was measured.");
  if (verdicts.doubt) cautions.push_back("No winner: " + verdicts.doubt->detail);
  if (is_unchecked(verdicts)) cautions.emplace_back("Unchecked: nothing shows that the winner's outputs are right.");
  if (const Verdict* winner = winner_of(verdicts)) add_check_cautions(cautions, verdicts, *winner);
  if (verdicts.budget_exhausted) {
    cautions.emplace_back("The budget ran out, so a faster configuration may not have been tried.");
  } else if (!verdicts.complete) {
    cautions.emplace_back("Incomplete: the run did not finish, so a faster configuration may not have been tried.");
  }
  if (verdicts.shard && verdicts.shard->count > 1) {
    cautions.push_back(
        fmt::format("This is only shard {}/{} of the plan.", verdicts.shard->index, verdicts.shard->count));
  }
  if (verdicts.merged_shards > 0) {
    cautions.emplace_back("Merged from shards whose finalists have not been raced on one device.");
  }
  const auto flagged = [](const Verdict& verdict) { return has_time(verdict) && !disturbances(verdict).empty(); };
  if (const auto count = std::count_if(verdicts.candidates.begin(), verdicts.candidates.end(), flagged); count > 0) {
    const Verdict* winner = winner_of(verdicts);
    cautions.push_back(fmt::format("Flagged: the GPU was throttled or shared during the timing of {}{}.",
                                   counted(count, "candidate"),
                                   winner != nullptr && flagged(*winner) ? ", the winner included" : ""));
  }
  return cautions;
}

std::string compiler_note(const Verdicts& verdicts) {
  if (verdicts.compiler.find("NVRTC") == std::string::npos) return "";
  return "Measured with NVRTC's code, and nvcc's may differ in speed. If you ship that, tune with --compiler nvcc.";
}

std::string run_title(std::span<const Verdicts> runs) {
  const Verdicts& first = runs.front();
  ProblemValues shared = first.problem;
  for (const Verdicts& run : runs)
    std::erase_if(shared, [&](const auto& constant) { return std::ranges::count(run.problem, constant) == 0; });
  const std::string subject = joined({first.kernel.empty() ? "Results" : first.kernel, first.device.name}, " on ");
  const std::string title = joined({subject, config_text(shared), several_problems(runs.size())}, ", ");
  const auto mark = [&](const char* words, const auto& applies) {
    return std::ranges::any_of(runs, applies) ? words : "";
  };
  const std::string marks =
      joined({mark("cold cache", [](const Verdicts& run) { return run.settings.cache == CacheMode::kCold; }),
              mark("replayed", &Verdicts::replayed), mark("unchecked", is_unchecked)},
             ", ");
  return marks.empty() ? title : fmt::format("{} ({})", title, marks);
}

}  // namespace ptxtune::report
