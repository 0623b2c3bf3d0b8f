#include <utility>

#include "base/version.hpp"
#include "formats/serialize.hpp"
#include "interchange/t4.hpp"

namespace ptxtune::interchange {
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

Json timed_t4_result(const Verdict& verdict) {
  return {{"configuration", as_json(verdict.dims)},
          {"invalidity", "correct"},
          {"correctness", 1},
          {"objectives", Json::array({"time"})},
          {"times", {{"runtimes", verdict.times_ms}}},
          {"measurements", Json::array({{{"name", "time"}, {"value", verdict.summary->median_ms}, {"unit", "ms"}}})},
          {"ptxtune",
           {{"checked", verdict.checked},
            {"stop_reason", name_of(verdict.stop_reason)},
            {"flags", verdict.flags},
            {"batch", verdict.batch}}}};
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
      results.push_back(timed_t4_result(verdict));
    } else if (!verdict.unsafe_candidate && verdict.status != Status::kOk && verdict.status != Status::kNotRun) {
      results.push_back(
          failed_t4_result(verdict.dims, invalidity_of(verdict.status), name_of(verdict.status), verdict.detail));
    }
  }
  for (const Excluded& excluded : verdicts.excluded) {
    const char* invalidity = excluded.status == Exclusion::kRefused ? "constraints" : "compile";
    results.push_back(failed_t4_result(excluded.dims, invalidity, name_of(excluded.status), excluded.detail));
  }
  return {{"schema_version", "1.0.0"}, {"metadata", t4_metadata(verdicts)}, {"results", std::move(results)}};
}

}  // namespace ptxtune::interchange
