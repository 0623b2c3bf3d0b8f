#include <utility>

#include "base/version.hpp"
#include "export/job.hpp"
#include "formats/serialize.hpp"

namespace ptxtune::exporter {
namespace {

std::string_view invalidity_of(Status status) {
  switch (status) {
    case Status::kOk:
      return "correct";
    case Status::kWrongResult:
      return "correctness";
    case Status::kTimeout:
      return "timeout";
    case Status::kCompileError:
      return "compile";
    default:
      return "runtime";
  }
}

/// Failed rows have no measurements, because one variant of the schema allows only numbers there.
Json failed_t4_result(const Config& dims, std::string_view invalidity, std::string_view status,
                      const std::string& detail) {
  return {{"configuration", as_json(dims)},
          {"invalidity", invalidity},
          {"correctness", 0},
          {"times", Json::object()},
          {"ptxtune", {{"status", status}, {"detail", detail}}}};
}

Json timed_t4_result(const Verdict& verdict, const std::string& objective) {
  Json measurements = Json::array();
  for (const std::string& name : metric_names(verdict)) {
    const Metric metric = describe_metric(name);
    measurements.push_back(
        {{"name", metric.label}, {"value", metric_of(verdict, name).value().value}, {"unit", metric.unit}});
  }
  Json own = {{"checked", verdict.checked},
              {"stop_reason", name_of(verdict.stop_reason)},
              {"flags", verdict.flags},
              {"batch", verdict.batch}};
  for (const auto& [name, figure] : verdict.metrics.by_name())
    own["metrics"][name] = {figure.value, figure.lo, figure.hi};
  return {{"configuration", as_json(verdict.dims)},
          {"invalidity", "correct"},
          {"correctness", 1},
          {"objectives", Json::array({describe_metric(objective).label})},
          {"times", {{"runtimes", verdict.times_ms}}},
          {"measurements", std::move(measurements)},
          {"ptxtune", std::move(own)}};
}

Json t4_metadata(const Verdicts& verdicts) {
  Json own = {{"version", version()},
              {"kernel", verdicts.kernel},
              {"device", verdicts.device.name},
              {"problem", as_json(verdicts.problem)},
              {"inputs_digest", verdicts.inputs_digest},
              {"plan_digest", verdicts.plan_digest},
              {"cache", name_of(verdicts.settings.cache)},
              {"check", verdicts.check},
              {"replayed", verdicts.replayed},
              {"complete", verdicts.complete},
              {"best", verdicts.best ? Json(*verdicts.best) : Json()}};
  if (verdicts.objective != kTimeMetric) own["objective"] = verdicts.objective;
  if (verdicts.shard) own["shard"] = {{"index", verdicts.shard->index}, {"count", verdicts.shard->count}};
  if (verdicts.search) own["search"] = as_json(*verdicts.search);
  if (verdicts.merged_shards > 0) own["merged_shards"] = verdicts.merged_shards;
  if (verdicts.budget_exhausted) own["budget_exhausted"] = true;
  return {{"timeunit", "milliseconds"}, {"ptxtune", std::move(own)}};
}

}  // namespace

Json as_t4(const Verdicts& verdicts) {
  Json results = Json::array();
  for (const Verdict& verdict : verdicts.candidates) {
    if (can_win(verdict)) {
      results.push_back(timed_t4_result(verdict, verdicts.objective));
    } else if (!verdict.unsafe_candidate && verdict.status != Status::kOk && verdict.status != Status::kNotRun) {
      results.push_back(
          failed_t4_result(verdict.dims, invalidity_of(verdict.status), name_of(verdict.status), verdict.detail));
    }
  }
  for (const Excluded& excluded : verdicts.excluded) {
    const char* invalidity = excluded.status == Exclusion::kRefused        ? "constraints"
                             : excluded.status == Exclusion::kProgramError ? "runtime"
                                                                           : "compile";
    results.push_back(failed_t4_result(excluded.dims, invalidity, name_of(excluded.status), excluded.detail));
  }
  return {{"schema_version", "1.0.0"}, {"metadata", t4_metadata(verdicts)}, {"results", std::move(results)}};
}

std::string write_t4(Job& job) { return format_json(as_t4(as_one_run(job.tunings.front()))); }

}  // namespace ptxtune::exporter
