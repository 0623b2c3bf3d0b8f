#include <fmt/format.h>

#include <algorithm>

#include "report/bounds.hpp"
#include "report/figures.hpp"
#include "report/frontier.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

Fact metric_fact(const Metric& metric, const Verdict& winner) {
  Fact fact{capital_label(metric), figure_text(metric, winner)};
  const std::string interval = interval_text(metric, winner);
  if (interval.empty()) return fact;
  const stats::Summary& summary = winner.summary.value();
  const std::string samples = counted(summary.n + summary.outliers_rejected, "sample") +
                              (winner.batch > 1 ? fmt::format(" of {} runs", winner.batch) : "");
  fact.text += fmt::format(" (95% interval {})", joined({interval, metric.name == kTimeMetric ? samples : ""}, "; "));
  return fact;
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

std::string speed_up_text(const Verdicts& verdicts, const Standings& standings) {
  const double best_ms = standings.winner->summary->median_ms;
  if (best_ms <= 0) return "";
  std::vector<std::string> parts;
  const Verdict* reference = verdicts.reference ? find_verdict(verdicts, *verdicts.reference) : nullptr;
  if (reference != nullptr && has_time(*reference)) {
    parts.push_back(fmt::format("{:.2f}× over the reference", reference->summary->median_ms / best_ms));
  }
  std::vector<double> medians;
  for (const Verdict& one : verdicts.candidates) {
    if (can_win(one)) medians.push_back(one.summary->median_ms);
  }
  if (medians.size() > 1)
    parts.push_back(fmt::format("{:.2f}× over the median candidate", stats::median(medians) / best_ms));
  return joined(parts, ", ");
}

std::string ties_text(const Standings& standings) {
  if (standings.ties > 0) return counted(standings.ties, "other candidate") + " cannot be told from the winner";
  if (standings.ranked < 2) return "";
  return fmt::format("none; the next is {}", change_text(standings.entries[1].value() / standings.entries[0].value()));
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

}  // namespace

Facts winner_facts(const Verdicts& verdicts, const Standings& standings) {
  Facts facts;
  if (const Verdict* winner = standings.winner) {
    facts = {{"Winner", label_of(winner->dims, winner->id), Tone::kGood}, metric_fact(standings.objective, *winner)};
    for (const Metric& metric : standings.others) facts.push_back(metric_fact(metric, *winner));
    const Verdict& start = standings.start != nullptr ? *standings.start : *winner;
    facts.insert(facts.end(), {{"Saving", saving_text(standings)},
                               {"Clock", clock_text(verdicts, *winner)},
                               {"Rate", rates_text(rates_of(verdicts, *winner))},
                               {"Bound", bound_text(*winner)},
                               {"Start", change_from_start_text(start, *winner)},
                               {"Speed-up", speed_up_text(verdicts, standings)},
                               {"Ties", ties_text(standings)},
                               {"Uses", resources_text(*winner)},
                               {"Code", code_text(verdicts, *winner)},
                               {"ID", winner->id}});
  } else {
    const std::string why = standings.ranked > 0 ? "the run has not chosen one"
                            : std::ranges::any_of(verdicts.candidates, can_win)
                                ? "no candidate has a figure of " + standings.objective.label
                                : "no safe candidate was right and timed";
    facts = {{"No winner", verdicts.doubt ? "the check leaves a doubt" : why, Tone::kBad}};
  }
  facts.push_back({"Check", verdicts.check});
  if (const Verdict* winner = standings.winner) {
    facts.insert(facts.end(), {{"Error", error_text(*winner)}, {"Audit", audit_text(*winner)}});
  }
  return facts;
}

}  // namespace ptxtune::report
