#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/cautions.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

std::string winner_time_text(const Verdict& winner) {
  const stats::Summary& summary = *winner.summary;
  if (summary.n <= 1) return time_text(summary.median_ms);
  return fmt::format("{} (95% interval {}; {}{})", time_text(summary.median_ms),
                     interval_text(summary.ci95_lo_ms, summary.ci95_hi_ms),
                     counted(summary.n + summary.outliers_rejected, "sample"),
                     winner.batch > 1 ? fmt::format(" of {} runs", winner.batch) : "");
}

std::string rate_figure(double value) { return fmt::format("{:.{}f}", value, value < 10 ? 2 : value < 1000 ? 1 : 0); }

std::string rates_text(const Rates& rates) {
  std::string flops;
  std::string bytes;
  if (rates.gflop_per_s) {
    const double giga = *rates.gflop_per_s;
    flops = giga < 1000 ? rate_figure(giga) + " GFLOP/s" : rate_figure(giga / 1000) + " TFLOP/s";
  }
  if (rates.gb_per_s) bytes = rate_figure(*rates.gb_per_s) + " GB/s";
  if (rates.share_of_bandwidth) {
    bytes += fmt::format(" ({:.1f}% of peak memory bandwidth)", *rates.share_of_bandwidth * 100);
  }
  return joined({flops, bytes}, ", ");
}

/// Empty when the GPU ran at its peak.
std::string clock_text(const Verdicts& verdicts, const Verdict& winner) {
  if (!winner.clocks || same_clock(winner.clocks->sm_min_mhz, verdicts.device.sm_clock_mhz)) return "";
  return fmt::format("{}; the peak is {}", winner.clocks->text(*winner.clocks), verdicts.device.sm_clock_mhz);
}

std::string over_peak_text(const Verdicts& verdicts, const Standings& standings) {
  if (standings.winner == nullptr || rates_of(verdicts, *standings.winner).share_of_bandwidth.value_or(0) <= 1)
    return "";
  return verdicts.settings.cache == CacheMode::kWarm
             ? "Faster than memory: the data sits in L2 from one run to the next. If it will not in your program, "
               "measure with --cache cold."
             : "Faster than memory, though the cache is cold: what is written may still sit in L2, or [work] counts "
               "bytes that are not moved.";
}

std::string speed_up_text(const Verdicts& verdicts, const Standings& standings) {
  const double best_ms = standings.winner->summary->median_ms;
  if (best_ms <= 0) return "";
  std::vector<std::string> parts;
  const Verdict* reference = verdicts.reference ? find_verdict(verdicts, *verdicts.reference) : nullptr;
  if (reference != nullptr && has_time(*reference)) {
    parts.push_back(fmt::format("{:.2f}× over the reference", reference->summary->median_ms / best_ms));
  }
  if (standings.ranked > 1) {
    std::vector<double> medians(standings.ranked);
    for (std::size_t at = 0; at < medians.size(); ++at) medians[at] = standings.entries[at].summary().median_ms;
    parts.push_back(fmt::format("{:.2f}× over the median candidate", stats::median(medians) / best_ms));
  }
  return joined(parts, ", ");
}

std::string ties_text(const Standings& standings) {
  if (standings.ties > 0) return counted(standings.ties, "other candidate") + " cannot be told from the winner";
  if (standings.ranked < 2) return "";
  return fmt::format("none; the next is {}",
                     change_text(standings.entries[1].summary().median_ms / standings.winner->summary->median_ms));
}

std::string resources_text(const Verdict& winner) {
  if (!winner.resources) return "";
  const Resources& used = *winner.resources;
  return joined(
      {counted(used.registers, "register"), used.shared_bytes > 0 ? fmt::format("{} B shared", used.shared_bytes) : "",
       used.local_bytes > 0 ? fmt::format("{} B of spills", used.local_bytes) : "",
       fmt::format("{:.0f}% occupancy", used.occupancy * 100)},
      ", ");
}

std::string code_text(const Verdicts& verdicts, const Verdict& winner) {
  if (!winner.code) return "";
  const char* ran = winner.code == Code::kCubin ? "the plan's cubin"
                    : winner.code == Code::kPtx ? "PTX that the driver assembled"
                                                : "cubins and PTX";
  return joined({verdicts.compiler, ran}, ", ");
}

/// Of the output with the largest relative error.
std::string error_text(const Verdict& winner) {
  if (winner.accuracy.empty()) return "";
  const Accuracy& worst = *std::ranges::max_element(winner.accuracy, {}, &Accuracy::max_rel_error);
  const std::string tolerance =
      worst.rtol + worst.atol > 0 ? fmt::format("rtol {:.2g}, atol {:.2g}", worst.rtol, worst.atol) : "exact";
  if (worst.max_abs_error == 0) return fmt::format("none ({})", tolerance);
  return fmt::format(
      "up to {:.2g} absolute and {:.2g} relative in '{}' ({}{})", worst.max_abs_error, worst.max_rel_error,
      worst.buffer, tolerance,
      worst.mismatches > 0 ? fmt::format("; {} of {} elements beyond that", worst.mismatches, worst.elements) : "");
}

std::string audit_text(const Verdict& winner) {
  if (!winner.audit || !winner.checked) return "";
  const Audit& audit = *winner.audit;
  const std::size_t others = std::max<std::size_t>(audit.inputs.size(), 1) - 1;
  const std::string inputs = others > 0            ? " and on " + counted(others, "other set") + " of inputs"
                             : audit.second_inputs ? " and on a second set of inputs"
                                                   : "";
  const auto made = [&](Probe probe, const char* name) { return audit.probes.contains(probe) ? name : ""; };
  const std::string probes =
      joined({made(Probe::kGuardContents, "poisoned guards"), made(Probe::kGuardPages, "guard pages"),
              made(Probe::kSharedPoison, "poisoned shared memory"), made(Probe::kStagger, "staggered warps")},
             ", ");
  return "right on " + counted(audit.runs, "more run") + inputs + (probes.empty() ? "" : "; probed with " + probes);
}

std::string tried_text(const Verdicts& verdicts, const Standings& standings) {
  const auto part = [&](std::string_view name, const auto& applies) {
    const auto count = std::count_if(standings.entries.begin(), standings.entries.end(), applies);
    return count > 0 ? fmt::format("{} {}", count, name) : "";
  };
  const std::string parts =
      joined({part("ok", [](const Entry& entry) { return !entry.failed() && !entry.not_run() && !entry.unsafe(); }),
              part("unsafe", [](const Entry& entry) { return !entry.failed() && !entry.not_run() && entry.unsafe(); }),
              part("failed", [](const Entry& entry) { return entry.failed(); }),
              part("not run", [](const Entry& entry) { return entry.not_run(); })},
             ", ");
  const bool searched = verdicts.search && verdicts.search->strategy != "exhaustive";
  const std::string how =
      searched ? fmt::format(" by {} search (seed {})", verdicts.search->strategy, verdicts.search->seed) : "";
  return joined({counted(standings.entries.size(), "configuration") + how, parts}, ": ");
}

Facts facts_of(const Verdicts& verdicts, const Standings& standings) {
  Facts facts;
  if (const Verdict* winner = standings.winner) {
    facts = {{"Winner", label_of(winner->dims, winner->id), Tone::kGood},
             {"Time", winner_time_text(*winner)},
             {"Clock", clock_text(verdicts, *winner)},
             {"Rate", rates_text(rates_of(verdicts, *winner))},
             {"Speed-up", speed_up_text(verdicts, standings)},
             {"Ties", ties_text(standings)},
             {"Uses", resources_text(*winner)},
             {"Code", code_text(verdicts, *winner)},
             {"ID", winner->id}};
  } else {
    const char* why = standings.ranked > 0 ? "the run has not chosen one" : "no safe candidate was right and timed";
    facts = {{"No winner", verdicts.doubt ? "the check leaves a doubt" : why, Tone::kBad}};
  }
  facts.push_back({"Check", verdicts.check});
  if (const Verdict* winner = standings.winner) {
    facts.insert(facts.end(), {{"Error", error_text(*winner)}, {"Audit", audit_text(*winner)}});
  }
  facts.push_back({"Tried", tried_text(verdicts, standings)});
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  return facts;
}

/// Empty unless a candidate that the gate refused beat the winner.
std::string faster_unsafe_text(const Verdicts& verdicts, const Standings& standings) {
  if (standings.winner == nullptr) return "";
  const stats::Summary& best = *standings.winner->summary;
  const Entry* fastest = nullptr;
  std::size_t count = 0;
  for (const Entry& entry : standings.entries) {
    if (!entry.unsafe() || !entry.timed() || entry.summary().median_ms >= best.median_ms) continue;
    ++count;
    if (fastest == nullptr || entry.summary().median_ms < fastest->summary().median_ms) fastest = &entry;
  }
  if (fastest == nullptr) return "";
  return fmt::format(
      "{} faster than the winner{}: {} took {} ({}{}). The barrier gate refused it, so it cannot win{}.",
      count == 1 ? "An unsafe candidate was" : fmt::format("{} unsafe candidates were", count),
      count == 1 ? "" : ". The fastest", label_of(*fastest->dims, *fastest->id),
      time_text(fastest->summary().median_ms), change_text(fastest->summary().median_ms / best.median_ms),
      stats::tied(fastest->summary(), best) ? ", within the noise" : "",
      verdicts.allow_unsafe_reason ? fmt::format(" (kept because: {})", *verdicts.allow_unsafe_reason) : "");
}

}  // namespace

void add_overview(Document& document, const Verdicts& verdicts, const Standings& standings) {
  document.blocks.emplace_back(facts_of(verdicts, standings));
  std::vector<std::string> cautions = cautions_of(verdicts);
  cautions.push_back(over_peak_text(verdicts, standings));
  cautions.push_back(faster_unsafe_text(verdicts, standings));
  for (std::string& caution : cautions) {
    if (!caution.empty()) document.blocks.emplace_back(Paragraph{std::move(caution), Tone::kWarning});
  }
  for (const std::string& note : verdicts.notes) document.blocks.emplace_back(Paragraph{"Note: " + note});
}

}  // namespace ptxtune::report
