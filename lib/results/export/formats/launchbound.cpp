#include <fmt/format.h>

#include <utility>

#include "base/arch.hpp"
#include "base/log.hpp"
#include "export/job.hpp"
#include "formats/serialize.hpp"
#include "interchange/launchbound_results.hpp"

namespace ptxtune::exporter {
namespace {

Json launchbound_candidate(const Verdict& verdict) {
  const bool ok = can_win(verdict);
  const char* failure = verdict.status == Status::kTimeout ? "timeout" : "error";
  Json candidate = {{"id", verdict.id}, {"config", config_text(verdict.dims)}, {"status", ok ? "ok" : failure}};
  if (!ok) candidate["error"] = fmt::format("{}: {}", name_of(verdict.status), verdict.detail);
  candidate["warmup"] = verdict.warmup;
  candidate["repeats"] = verdict.repeats;
  candidate["times_ms"] = ok ? Json(verdict.times_ms) : Json::array();
  candidate["summary"] = ok ? as_json(verdict).at("summary") : Json();
  candidate["gpu_seconds"] = verdict.gpu_seconds;
  return candidate;
}

}  // namespace

Json as_launchbound_results(const Verdicts& verdicts) {
  Json candidates = Json::array();
  double gpu_seconds = 0;
  for (const Verdict& verdict : verdicts.candidates) {
    gpu_seconds += verdict.gpu_seconds;
    if (verdict.unsafe_candidate || verdict.status == Status::kNotRun) continue;
    candidates.push_back(launchbound_candidate(verdict));
  }
  Json results = {{"schema", interchange::kLaunchboundSchema},
                  {"kernel", verdicts.kernel},
                  {"entry", verdicts.entry},
                  {"plan_cc", Arch(verdicts.arch).capability()},
                  {"device_name", verdicts.device.name},
                  {"device_cc", verdicts.device.compute_capability},
                  {"driver_version", verdicts.device.driver},
                  {"candidates", std::move(candidates)},
                  {"total_gpu_seconds", gpu_seconds},
                  {"strategy", verdicts.search.value_or(SearchInfo{}).strategy},
                  {"budget_exhausted", verdicts.budget_exhausted}};
  if (verdicts.replayed) results["replayed"] = true;
  return results;
}

std::string write_launchbound(Job& job) {
  const Verdicts run = as_one_run(job.tunings.front());
  if (run.objective != kTimeMetric)
    log::warn("this format holds only times, so its readers take the fastest for the winner; --format t4 keeps {}",
              run.objective);
  return format_json(as_launchbound_results(run));
}

}  // namespace ptxtune::exporter
