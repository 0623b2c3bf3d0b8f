#include <algorithm>
#include <cmath>

#include "formats/wire.hpp"

namespace ptxtune {
namespace {

Json summary_json(const stats::Summary& summary) {
  JsonObject object;
  object.add("n", summary.n).add("outliers_rejected", summary.outliers_rejected).add("median_ms", summary.median_ms);
  object.add("ci95_lo_ms", summary.ci95_lo_ms).add("ci95_hi_ms", summary.ci95_hi_ms);
  return object.add("min_ms", summary.min_ms).add("max_ms", summary.max_ms).add("mean_ms", summary.mean_ms).take();
}

stats::Summary read_summary(const JsonNode& node) {
  // A null median is how one that is not finite was written.
  const bool not_finite = node.json().contains("median_ms") && !node.find("median_ms");
  const double median = not_finite ? std::nan("") : node.at("median_ms").as<double>();
  stats::Summary summary{0, 0, median, median, median, median, median, median};
  node.read("n", summary.n);
  node.read("outliers_rejected", summary.outliers_rejected);
  node.read("ci95_lo_ms", summary.ci95_lo_ms);
  node.read("ci95_hi_ms", summary.ci95_hi_ms);
  node.read("min_ms", summary.min_ms);
  node.read("max_ms", summary.max_ms);
  node.read("mean_ms", summary.mean_ms);
  return summary;
}

void add_metrics(JsonObject& object, const Verdict& verdict) {
  JsonObject intervals;
  for (const auto& [name, estimate] : verdict.metrics.by_name())
    intervals.add_if(verdict.summary && estimate.lo < estimate.hi, name, Json::array({estimate.lo, estimate.hi}));
  object.add("metrics", metrics_json(verdict));
  if (!intervals.members().empty()) object.add("intervals", intervals.take());
}

/// The time is written for other readers; here `summary` gives it.
Metrics read_metrics(const JsonNode& verdict) {
  Metrics metrics;
  const std::optional<JsonNode> values = verdict.find("metrics");
  if (!values) return metrics;
  const std::optional<JsonNode> intervals = verdict.find("intervals");
  for (const auto& [name, json] : values->members()) {
    if (name == kTimeMetric) continue;
    const auto value = JsonNode(*values, json, name).as<double>();
    std::vector ends{value, value};
    if (intervals) intervals->read(name, ends);
    if (ends.size() != 2 || ends[0] > value || ends[1] < value)
      intervals.value().at(name).expected(fmt::format("[low, high] around {}", value));
    metrics.set(name, {value, ends[0], ends[1]});
  }
  return metrics;
}

Json resources_json(const Resources& resources) {
  JsonObject object;
  object.add("registers", resources.registers).add("shared_bytes", resources.shared_bytes);
  return object.add("local_bytes", resources.local_bytes).add("occupancy", resources.occupancy).take();
}

Resources read_resources(const JsonNode& node) {
  Resources resources;
  node.read("registers", resources.registers);
  node.read("shared_bytes", resources.shared_bytes);
  node.read("local_bytes", resources.local_bytes);
  node.read("occupancy", resources.occupancy);
  return resources;
}

/// JSON has no infinity.
Json error_json(double error) { return std::isfinite(error) ? Json(error) : Json(); }

Json accuracy_json(const Accuracy& accuracy) {
  JsonObject object;
  object.add("buffer", accuracy.buffer).add("rtol", accuracy.rtol).add("atol", accuracy.atol);
  object.add("max_abs_error", error_json(accuracy.max_abs_error))
      .add("max_rel_error", error_json(accuracy.max_rel_error));
  return object.add("elements", accuracy.elements).add("mismatches", accuracy.mismatches).take();
}

Accuracy read_accuracy(const JsonNode& node) {
  Accuracy accuracy{
      .buffer = node.at("buffer").as<std::string>(), .max_abs_error = HUGE_VAL, .max_rel_error = HUGE_VAL};
  node.read("rtol", accuracy.rtol);
  node.read("atol", accuracy.atol);
  node.read("max_abs_error", accuracy.max_abs_error);
  node.read("max_rel_error", accuracy.max_rel_error);
  node.read("elements", accuracy.elements);
  node.read("mismatches", accuracy.mismatches);
  return accuracy;
}

Json audit_json(const Audit& audit) {
  JsonObject object;
  object.add("runs", audit.runs).add("second_inputs", audit.second_inputs);
  object.add_list("inputs", audit.inputs, wire::word_for<InputSet>)
      .add_list("probes", audit.probes, wire::word_for<Probe>);
  object.add_unless_empty("shared_hazards", audit.shared_hazards);
  return object.add_if_set("fresh_ms", audit.fresh_ms).add_if_set("repeated_ms", audit.repeated_ms).take();
}

Audit read_audit(const JsonNode& node) {
  Audit audit;
  node.read("runs", audit.runs);
  node.read("second_inputs", audit.second_inputs);
  audit.inputs = wire::read_known_words<InputSet>(node, "inputs");
  audit.probes = wire::read_known_words<Probe>(node, "probes");
  node.read("shared_hazards", audit.shared_hazards);
  node.read("fresh_ms", audit.fresh_ms);
  node.read("repeated_ms", audit.repeated_ms);
  return audit;
}

}  // namespace

Json metrics_json(const Verdict& verdict) {
  JsonObject values;
  for (const std::string& name : metric_names(verdict)) {
    const double value = metric_of(verdict, name).value().value;
    values.add_if(std::isfinite(value), name, value);
  }
  return values.take();
}

Json as_json(const Verdict& verdict) {
  JsonObject object;
  wire::add_identity(object, verdict.id, verdict.dims);
  object.add("status", name_of(verdict.status));
  if (verdict.cause) object.add("cause", wire::word_for(*verdict.cause));
  object.add("detail", verdict.detail).add("checked", verdict.checked);
  object.add_if(verdict.unsafe_candidate, "unsafe_candidate", true);
  object.add_list("accuracy", verdict.accuracy, accuracy_json);
  if (verdict.audit) object.add("audit", audit_json(*verdict.audit));
  object.add_list("cautions", verdict.cautions, wire::word_for<Caution>);
  object.add("times_ms", verdict.times_ms).add_unless_empty("selection_times_ms", verdict.selection_times_ms);
  object.add("summary", verdict.summary ? summary_json(*verdict.summary) : Json());
  add_metrics(object, verdict);
  object.add("stop_reason", name_of(verdict.stop_reason));
  object.add("warmup", verdict.warmup).add("repeats", verdict.repeats).add("batch", verdict.batch);
  object.add_if(verdict.mean_weight != 1, "mean_weight", verdict.mean_weight);
  object.add_unless_empty("flags", verdict.flags);
  if (verdict.clocks) object.add("clocks", as_json(*verdict.clocks));
  object.add_if(verdict.flush != Flush::kWrite, "flush", wire::word_for(verdict.flush));
  object.add("resources", verdict.resources ? resources_json(*verdict.resources) : Json());
  if (verdict.code) object.add("code", wire::word_for(*verdict.code));
  object.add("kernel_launches", verdict.kernel_launches).add("host_write_ops", verdict.host_write_ops);
  wire::add_work(object, verdict.work);
  object.add("trace", verdict.trace).add("gpu_seconds", verdict.gpu_seconds);
  object.add_if(verdict.refused_run_ms > 0, "refused_run_ms", verdict.refused_run_ms);
  return object.add_unless_empty("device", verdict.device).add_unless_empty("key", verdict.key).take();
}

Verdict wire::read_verdict(const JsonNode& node) {
  Verdict verdict{
      .id = node.at("id").as<std::string>(), .dims = read_dims(node), .status = read_word<Status>(node.at("status"))};
  node.read("cause", verdict.cause, read_word<Cause>);
  node.read("detail", verdict.detail);
  node.read("checked", verdict.checked);
  node.read("unsafe_candidate", verdict.unsafe_candidate);
  node.read_list("accuracy", verdict.accuracy, read_accuracy);
  node.read("audit", verdict.audit, read_audit);
  verdict.cautions = read_known_words<Caution>(node, "cautions");
  node.read("times_ms", verdict.times_ms);
  node.read("selection_times_ms", verdict.selection_times_ms);
  node.read("summary", verdict.summary, read_summary);
  verdict.metrics = read_metrics(node);
  node.read("stop_reason", verdict.stop_reason, read_word<StopReason>);
  node.read("warmup", verdict.warmup);
  node.read("repeats", verdict.repeats);
  node.read("batch", verdict.batch);
  node.read("mean_weight", verdict.mean_weight);
  if (!(verdict.mean_weight > 0)) node.at("mean_weight").expected("a number above 0");
  node.read("flags", verdict.flags);
  node.read("clocks", verdict.clocks, read_clocks);
  node.read("flush", verdict.flush, read_word<Flush>);
  node.read("resources", verdict.resources, read_resources);
  node.read("code", verdict.code, read_word<Code>);
  node.read("kernel_launches", verdict.kernel_launches);
  node.read("host_write_ops", verdict.host_write_ops);
  node.read("work", verdict.work, read_work);
  if (const auto trace = node.find("trace")) verdict.trace = trace->json();
  node.read("gpu_seconds", verdict.gpu_seconds);
  node.read("refused_run_ms", verdict.refused_run_ms);
  node.read("device", verdict.device);
  node.read("key", verdict.key);
  return verdict;
}

Verdict verdict_from_json(const Json& json, std::string_view origin) { return wire::read_verdict({json, origin}); }

}  // namespace ptxtune
