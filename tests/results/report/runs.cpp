#include "runs.hpp"

#include <utility>

#include "formats/serialize.hpp"

namespace ptxtune::test {

Verdict timed(Config dims, double ms, double spread) {
  Verdict verdict = failed(std::move(dims), Status::kOk, "");
  for (int step = -10; step <= 10; ++step) verdict.times_ms.push_back(ms * (1 + spread * step / 10));
  verdict.summary = stats::summarize(verdict.times_ms);
  verdict.checked = true;
  verdict.stop_reason = StopReason::kStable;
  return verdict;
}

Verdict failed(Config dims, Status status, std::string detail) {
  std::string id = config_id("scale", dims);
  return {.id = std::move(id), .dims = std::move(dims), .status = status, .detail = std::move(detail)};
}

Config tile(std::int64_t value) { return {{"TILE", value}}; }

Verdicts run_of(std::vector<Verdict> candidates) {
  Verdicts verdicts{.kernel = "scale",
                    .problem = {{"n", 1024}},
                    .inputs_digest = "inputs",
                    .plan_digest = "plan",
                    .device = {.name = "H100", .compute_capability = "9.0", .memory_bandwidth_gbs = 3000},
                    .check = "against the reference",
                    .complete = true,
                    .candidates = std::move(candidates)};
  rank(verdicts);
  return verdicts;
}

Verdicts run_of_times(const std::vector<double>& times_ms) {
  std::vector<Verdict> candidates;
  candidates.reserve(times_ms.size());
  for (const double ms : times_ms) candidates.push_back(timed(tile(std::ssize(candidates) + 1), ms));
  return run_of(std::move(candidates));
}

Verdicts noisy_run(const std::vector<double>& noise_db, std::string_view objective) {
  Verdicts run = run_of({});
  for (const double value : noise_db) {
    const std::int64_t place = std::ssize(run.candidates) + 1;
    run.candidates.push_back(timed(tile(place), static_cast<double>(place)));
    run.candidates.back().metrics.set("noise_db", {value, value - 0.1, value + 0.1});
  }
  run.objective = objective;
  rank(run);
  return run;
}

Verdicts energy_run(const std::vector<std::pair<double, double>>& ms_and_mj) {
  std::vector<Verdict> candidates;
  for (const auto& [ms, mj] : ms_and_mj) {
    candidates.push_back(timed(tile(std::ssize(candidates) + 1), ms));
    if (mj > 0) candidates.back().metrics.set(std::string(kEnergyMetric), {mj, mj * 0.995, mj * 1.005});
  }
  Verdicts run = run_of(std::move(candidates));
  run.objective = kEnergyMetric;
  rank(run);
  return run;
}

Verdicts counted_run() {
  Verdicts run = run_of_times({1, 4});
  run.start = run.candidates[1].id;
  run.work.flops = 2'000'000'000;
  run.device.memory_bandwidth_gbs = 1000;
  const auto count = [](Verdict& verdict, double bytes, double math) {
    verdict.metrics.set(std::string(counters::kDramBytes), bytes);
    for (const auto name : {counters::kMath, counters::kSm, counters::kLimit})
      verdict.metrics.set(std::string(name), math);
  };
  count(run.candidates[0], 1e7, 50);
  count(run.candidates[1], 2e9, 20);
  return run;
}

Verdicts hostile_run() {
  const auto point = [](const std::string& mode, std::int64_t value) {
    return Config{{kHostile, mode}, {"TILE", value}};
  };
  Verdicts verdicts = run_of({timed(point(kHostile, -1), 1), timed(point(kHostile, 2), 2), timed(point("plain", -1), 3),
                              timed(point("plain", 2), 4), failed(point(kHostile, 3), Status::kWrongResult, kHostile)});
  verdicts.kernel = verdicts.device.name = verdicts.check = kHostile;
  verdicts.problem = {{kHostile, 8}};
  verdicts.notes = {kHostile};
  verdicts.candidates[1].flags = {kHostile};
  return verdicts;
}

std::string save(const TempDir& folder, const std::string& name, const Verdicts& verdicts) {
  return folder.write(name, format_verdicts(verdicts));
}

bool is_installed(const std::string& program) {
  return run_captured({.argv = {"sh", "-c", "command -v \"$0\"", program}}).status.code == 0;
}

Captured run_in(const TempDir& folder, std::vector<std::string> argv) {
  return run_captured({.argv = std::move(argv), .folder = folder.path()});
}

}  // namespace ptxtune::test
