#include "supervisor/disturbances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>

#include "protocol/sampling_rules.hpp"
#include "supervisor/file_header.hpp"

namespace ptxtune::supervisor {
namespace {

/// The highest clocks of a run, on each of its GPUs.
class TopClocks {
 public:
  void add(const Verdict& verdict) {
    if (!verdict.clocks) return;
    Clocks& top = by_device_[verdict.device];
    top.sm_max_mhz = std::max(top.sm_max_mhz, verdict.clocks->sm_max_mhz);
    top.memory_mhz = std::max(top.memory_mhz, verdict.clocks->memory_mhz);
  }
  [[nodiscard]] bool are_above(const Verdict& verdict) const {
    if (!verdict.clocks) return false;
    const Clocks& top = by_device_.at(verdict.device);
    return !same_clock(verdict.clocks->sm_min_mhz, top.sm_max_mhz) ||
           !same_clock(verdict.clocks->memory_mhz, top.memory_mhz);
  }

 private:
  std::map<std::string, Clocks> by_device_;
};

const char* cause_of(const std::string& flag) {
  if (flag == kThrottledFlag) return "the GPU's clock was throttled";
  return flag == kSharedFlag ? "another process was using the GPU" : "lines that were kept in L2 could not be released";
}

}  // namespace

std::vector<CandidateTable::Entry*> resumed_at_other_clocks(CandidateTable& table) {
  ClockTally tally;
  for (const CandidateTable::Entry& entry : table.entries()) {
    if (!entry.is_resumed) tally.add(entry.verdict.clocks);
  }
  const std::optional<Clocks> now = tally.result();
  std::vector<CandidateTable::Entry*> others;
  for (CandidateTable::Entry& entry : table.entries()) {
    const std::optional<Clocks>& then = entry.verdict.clocks;
    if (!now || !then || !entry.is_resumed || !can_win(entry.verdict)) continue;
    const std::uint32_t nearest = std::clamp(then->sm_mhz, now->sm_min_mhz, now->sm_max_mhz);
    if (!same_clock(then->sm_mhz, nearest) || !same_clock(then->memory_mhz, now->memory_mhz)) others.push_back(&entry);
  }
  return others;
}

bool clocks_moved(CandidateTable& table) {
  TopClocks top;
  for (const CandidateTable::Entry& entry : table.entries()) top.add(entry.verdict);
  return std::ranges::any_of(table.entries(), [&](const auto& entry) { return top.are_above(entry.verdict); });
}

void note_disturbances(Verdicts& verdicts) {
  TopClocks top;
  for (const Verdict& verdict : verdicts.candidates) top.add(verdict);
  std::map<std::string, std::size_t> flagged;
  for (Verdict& verdict : verdicts.candidates) {
    if (top.are_above(verdict)) worker::add_flag(verdict, kThrottledFlag);
    for (const std::string& flag : disturbances(verdict)) ++flagged[flag];
  }
  for (const auto& [flag, count] : flagged) {
    add_note(verdicts,
             fmt::format("{} while {} candidates were timed; they are flagged '{}'", cause_of(flag), count, flag));
  }
  if (const auto failed = std::ranges::count_if(verdicts.candidates, blames_machine); failed > 0) {
    add_note(verdicts,
             fmt::format("the machine may be to blame for {} of the failures; the same command measures those again",
                         failed));
  }
}

}  // namespace ptxtune::supervisor
