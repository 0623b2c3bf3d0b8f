#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/serialize.hpp"
#include "input/json_node.hpp"
#include "interchange/foreign.hpp"
#include "interchange/record_list.hpp"
#include "interchange/t4.hpp"

namespace ptxtune::interchange {
namespace {

/// `fallback` serves an empty unit.
double milliseconds_per(const std::string& unit, double fallback, const RecordPlace& place) {
  // Published files have the misspelling.
  static const std::map<std::string, double> kUnits = {
      {"seconds", 1e3},       {"s", 1e3},   {"milliseconds", 1},   {"miliseconds", 1}, {"ms", 1},
      {"microseconds", 1e-3}, {"us", 1e-3}, {"nanoseconds", 1e-6}, {"µs", 1e-3},       {"ns", 1e-6}};
  if (unit.empty()) return fallback;
  const auto found = kUnits.find(lower_case(unit));
  if (found == kUnits.end()) {
    place.refuse(
        fmt::format("unknown time unit '{}'; use seconds, milliseconds, microseconds or nanoseconds", excerpt(unit)));
  }
  return found->second;
}

Status t4_status(const std::string& invalidity, const RecordPlace& place) {
  static const std::map<std::string, Status> kStatuses = {
      {"correct", Status::kOk},      {"compile", Status::kCompileError},    {"runtime", Status::kLaunchError},
      {"timeout", Status::kTimeout}, {"correctness", Status::kWrongResult}, {"constraints", Status::kNotRun}};
  const auto found = kStatuses.find(invalidity);
  if (found == kStatuses.end()) {
    place.refuse(
        fmt::format("'invalidity' is '{}'; T4 has correct, compile, runtime, constraints, correctness and timeout",
                    excerpt(invalidity)));
  }
  return found->second;
}

Json time_measurement(const Json& result) {
  const Json& measurements = field_of(result, "measurements");
  const auto found = std::find_if(measurements.begin(), measurements.end(),
                                  [](const Json& measurement) { return text_of(measurement, "name") == "time"; });
  return found == measurements.end() ? Json() : *found;
}

/// What as_t4() adds to a result, so that reading it back does not make a timing look better founded than it is.
void restore_doubts(Verdict& verdict, const Json& own) {
  verdict.checked = field_of(own, "checked") == true;
  if (text_of(own, "stop_reason") == "dropped") verdict.stop_reason = StopReason::kDropped;
  if (text_of(own, "stop_reason") == "screened") verdict.stop_reason = StopReason::kScreened;
  if (const Json& batch = field_of(own, "batch"); batch.is_number_unsigned())
    verdict.batch = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(batch.get<std::uint64_t>(), 1, kMaxRepeats));
  for (const Json& flag : field_of(own, "flags")) {
    if (flag.is_string()) verdict.flags.push_back(flag.get<std::string>());
  }
  for (const auto& [name, figure] : field_of(own, "metrics").items()) {
    const bool is_estimate = figure.is_array() && figure.size() == 3 && std::ranges::all_of(figure, &Json::is_number);
    if (is_estimate && name != kTimeMetric) verdict.metrics.set(name, {figure[0], figure[1], figure[2]});
  }
}

void add_t4_result(ForeignRun& run, const Json& result, double to_ms, const RecordPlace& place) {
  const Json& configuration = field_of(result, "configuration");
  if (!configuration.is_object()) place.refuse("a T4 result needs 'configuration', an object of parameter values");
  Verdict verdict;
  for (const auto& [name, value] : configuration.items()) verdict.dims[name] = foreign_value(value);

  const Json time = time_measurement(result);
  Json value = field_of(time, "value");
  const std::string invalidity = text_of(result, "invalidity");
  verdict.status = t4_status(invalidity, place);
  if (verdict.status == Status::kOk) verdict.status = status_of_failure_word(value).value_or(Status::kOk);
  if (verdict.status == Status::kNotRun) return;

  double headline = 0;
  const Json& own = field_of(result, "ptxtune");
  if (verdict.status == Status::kOk) {
    if (value.is_number())
      value = value.get<double>() * (milliseconds_per(text_of(time, "unit"), to_ms, place) / to_ms);
    headline = set_times(verdict, field_of(field_of(result, "times"), "runtimes"), value, to_ms, place);
    restore_doubts(verdict, own);
  } else {
    verdict.detail = text_of(own, "detail");
    if (verdict.detail.empty()) verdict.detail = value.is_string() ? value.get<std::string>() : invalidity;
  }
  run.add(std::move(verdict), headline, place);
}

Verdicts t4_header(const Json& own, std::string_view origin) {
  Verdicts verdicts;
  verdicts.kernel = verdicts.entry = text_of(own, "kernel");
  verdicts.device.name = text_of(own, "device");
  verdicts.inputs_digest = text_of(own, "inputs_digest");
  verdicts.check = own.is_null() ? "not recorded in a T4 file" : text_of(own, "check");
  verdicts.replayed = field_of(own, "replayed") == true;
  verdicts.complete = field_of(own, "complete") != false;
  verdicts.plan_digest = text_of(own, "plan_digest");
  verdicts.budget_exhausted = field_of(own, "budget_exhausted") == true;
  if (own.contains("shard")) verdicts.shard = shard_from_json(own["shard"], origin);
  if (own.contains("search")) verdicts.search = search_from_json(own["search"], origin);
  if (own.contains("merged_shards"))
    verdicts.merged_shards = JsonNode(own["merged_shards"], origin).as<std::uint32_t>();
  if (text_of(own, "objective") == kEnergyMetric) verdicts.objective = kEnergyMetric;
  if (text_of(own, "cache") == "cold") verdicts.settings.cache = CacheMode::kCold;
  for (const auto& [name, value] : field_of(own, "problem").items()) {
    if (value.is_number() || value.is_string()) verdicts.problem[name] = foreign_value(value);
  }
  return verdicts;
}

}  // namespace

Verdicts parse_t4(std::string_view text, std::string_view origin) {
  const RecordList file = read_record_list(text, "results", origin);
  if (const std::string version = text_of(file.header, "schema_version");
      !version.empty() && !version.starts_with("1.") && !version.starts_with("0.")) {
    throw InputError("{}: T4 schema version {} is newer than the 1.x that this release reads", origin,
                     excerpt(version));
  }
  const Json& metadata = field_of(file.header, "metadata");
  const double to_ms = milliseconds_per(text_of(metadata, "timeunit"), 1, {origin, "metadata.timeunit"});
  const Json& own = field_of(metadata, "ptxtune");
  ForeignRun run(t4_header(own, origin));
  for (const ListedRecord& result : file.records) add_t4_result(run, result.fields, to_ms, {origin, result.place});
  return std::move(run).finish(file.cut_short, text_of(own, "best"));
}

}  // namespace ptxtune::interchange
