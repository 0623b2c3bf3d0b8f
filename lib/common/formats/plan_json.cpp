#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "formats/candidate_list.hpp"
#include "formats/wire.hpp"
#include "input/json.hpp"

namespace ptxtune {
namespace {

Json size_json(const NamedSize& size) {
  return JsonObject().add("name", size.name).add("value", wire::quantity_json(size.value)).take();
}

NamedSize read_size(const JsonNode& node) {
  node.allow_only({"name", "value"});
  return {node.at("name").as<std::string>(), wire::read_quantity(node.at("value"))};
}

JsonObject plan_head(const Plan& plan, const std::filesystem::path& folder = {}) {
  JsonObject object;
  object.add("schema", kPlanSchema).add("kernel", plan.kernel);
  object.add_unless_empty("arch", plan.arch).add_unless_empty("compiler", plan.compiler);
  object.add_if(plan.min_driver != 0, "min_driver", plan.min_driver);
  object.add("problem", as_json(plan.problem)).add_if_set("allow_unsafe_reason", plan.allow_unsafe_reason);
  wire::add_work(object.add("measure", as_json(plan.measure)), plan.work);
  object.add_if(!plan.workload.is_null(), "workload", plan.workload).add_unless_empty("inputs", plan.inputs);
  object.add_if(plan.recorded, "recorded", true);
  object.add_list("sizes", plan.sizes, size_json).add_list("buffers", plan.buffers, wire::kAsJson);
  object.add("checks", json_list(plan.checks, wire::kAsJson));
  if (const auto& reference = plan.reference) {
    object.add("reference", JsonObject()
                                .add("kind", wire::word_for(reference->kind))
                                .add("candidate", as_json(reference->candidate))
                                .add_unless_empty("independent_if", reference->independent_if)
                                .take());
  }
  object.add_if_set("start", plan.start).add_list("trace", plan.trace, wire::trace_field_json);
  object.add_list("knobs", plan.knobs, [&](const Knob& knob) { return wire::knob_json(knob, folder); });
  object.add_list("conditions", plan.conditions, wire::condition_json)
      .add_list("outputs", plan.outputs, wire::output_json);
  object.add_if(!plan.formulas.is_null(), "formulas", plan.formulas);
  if (!plan.probes.ranges.empty() || !plan.probes.expected.empty())
    object.add("probes", wire::probes_json(plan.probes));
  object.add("excluded", json_list(plan.excluded, wire::kAsJson));
  return object;
}

/// Whole, or one of the plan's candidates: "first", or its ID or `config`.
Reference read_reference(const JsonNode& node, const Plan& plan) {
  if (node.json().is_string()) {
    const auto name = node.as<std::string>();
    if (name == "first" && !plan.candidates.empty()) return {Reference::Kind::kFirst, plan.candidates[0]};
    for (const Candidate& candidate : plan.candidates) {
      if (candidate.id == name || config_text(candidate.dims) == name) return {.candidate = candidate};
    }
    node.expected(R"("first", or the id or config of one of the candidates)");
  }
  node.allow_only({"kind", "candidate", "independent_if"});
  Reference reference{.candidate = wire::read_candidate(node.at("candidate"))};
  node.read("kind", reference.kind, wire::read_word<Reference::Kind>);
  if (reference.kind == Reference::Kind::kPlain) reference.independent_if = node.at("independent_if").as<std::string>();
  wire::complete_candidate(reference.candidate, plan.kernel, plan.measure);
  return reference;
}

void settle_tolerances(Plan& plan) {
  std::map<std::string_view, ElementType> types;
  for (const Buffer& buffer : plan.buffers) types[buffer.name] = buffer.type;
  if (!plan.candidates.empty()) {
    for (const Buffer& buffer : plan.candidates[0].buffers) types.emplace(buffer.name, buffer.type);
  }
  for (Check& check : plan.checks) {
    auto* const values = std::get_if<ValuesCheck>(&check);
    if (values == nullptr) continue;
    const Tolerance usual = default_tolerance(types[values->buffer], values->tolerance.precision);
    values->tolerance.precision = usual.precision;
    values->tolerance.follows_data =
        usual.follows_data && std::isnan(values->tolerance.rtol) && std::isnan(values->tolerance.atol);
    if (std::isnan(values->tolerance.rtol)) values->tolerance.rtol = usual.rtol;
    if (std::isnan(values->tolerance.atol)) values->tolerance.atol = usual.atol;
  }
}

Plan read_plan_head(const JsonNode& file) {
  file.allow_only({"schema",    "kernel", "arch",       "compiler", "min_driver", "problem",    "allow_unsafe_reason",
                   "measure",   "work",   "workload",   "inputs",   "sizes",      "buffers",    "checks",
                   "reference", "trace",  "conditions", "outputs",  "excluded",   "candidates", "start",
                   "formulas",  "probes", "recorded",   "knobs"});
  if (const auto work = file.find("work")) work->allow_only({"bytes", "flops"});
  if (const auto measure = file.find("measure")) {
    measure->allow_only({"warmup", "repeats", "stopping", "cache", "timeout", "batch", "objective"});
  }
  Plan plan;
  file.read("kernel", plan.kernel);
  file.read("arch", plan.arch);
  file.read("compiler", plan.compiler);
  file.read("min_driver", plan.min_driver);
  file.read("problem", plan.problem, wire::read_problem);
  file.read("allow_unsafe_reason", plan.allow_unsafe_reason);
  file.read("measure", plan.measure, wire::read_settings);
  file.read("work", plan.work, wire::read_work);
  if (const auto workload = file.find("workload")) plan.workload = workload->json();
  if (const auto formulas = file.find("formulas")) plan.formulas = formulas->json();
  file.read("probes", plan.probes, wire::read_probes);
  file.read("inputs", plan.inputs);
  file.read("recorded", plan.recorded);
  file.read("start", plan.start);
  file.read_list("knobs", plan.knobs, wire::read_knob);
  file.read_list("sizes", plan.sizes, read_size);
  file.read_list("buffers", plan.buffers, wire::read_buffer);
  file.read_list("checks", plan.checks, wire::read_check);
  file.read_list("trace", plan.trace, wire::read_trace_field);
  file.read_list("conditions", plan.conditions, wire::read_condition);
  file.read_list("outputs", plan.outputs, wire::read_output);
  file.read_list("excluded", plan.excluded, [](const JsonNode& node) {
    node.allow_only({"id", "config", "dims", "status", "detail"});
    return wire::read_excluded(node);
  });
  return plan;
}

std::string name_of_first_kernel(const Plan& plan, const JsonNode& file) {
  if (plan.candidates.empty()) return file.at("kernel").as<std::string>();
  const Launch& launch = plan.candidates.front().launches.front();
  return launch.entry.empty() ? std::filesystem::path(launch.code_file()).stem().string() : launch.entry;
}

/// What a spec without `[check]` gets. A plan opts out with an empty list.
void check_every_output(Plan& plan) {
  const auto first = std::ranges::find(plan.candidates, false, &Candidate::unsafe_candidate);
  if (first == plan.candidates.end()) return;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.role != Role::kOut && buffer.role != Role::kInout) continue;
    plan.checks.emplace_back(ValuesCheck{.buffer = buffer.name, .tolerance = default_tolerance(buffer.type)});
  }
  if (!plan.checks.empty() && !plan.reference) plan.reference = Reference{Reference::Kind::kFirst, *first};
}

Plan read_whole_plan(const JsonNode& file, wire::CandidateList<Candidate>& candidates) {
  if (file.json().contains("schema") && file.json()["schema"] == Json(wire::kLaunchboundSchema)) {
    return wire::read_launchbound_plan(file);
  }
  wire::require_schema(file, kPlanSchema);
  Plan plan = read_plan_head(file);
  plan.candidates = candidates.finish(file);
  if (!file.find("kernel")) plan.kernel = name_of_first_kernel(plan, file);
  for (Candidate& candidate : plan.candidates) wire::complete_candidate(candidate, plan.kernel, plan.measure);
  for (Excluded& excluded : plan.excluded) {
    if (excluded.id.empty()) excluded.id = config_id(plan.kernel, excluded.dims);
  }
  if (const auto reference = file.find("reference")) plan.reference = read_reference(*reference, plan);
  settle_tolerances(plan);
  if (!file.find("checks")) check_every_output(plan);
  return plan;
}

Plan with_kernel_as_entry(Plan plan) {
  wire::for_each_candidate(plan, [&](Candidate& candidate) {
    for (Launch& launch : candidate.launches) {
      if (launch.entry.empty()) launch.entry = plan.kernel;
    }
  });
  return plan;
}

}  // namespace

Plan wire::parse_plan_as_written(std::string_view text, std::string_view origin) {
  CandidateList<Candidate> candidates(kPlanSchema, read_candidate);
  const Json json = candidates.parse(text, origin);
  return read_whole_plan({json, origin}, candidates);
}

Plan parse_plan(std::string_view text, std::string_view origin) {
  return with_kernel_as_entry(wire::parse_plan_as_written(text, origin));
}

Plan plan_from_json(const Json& json, std::string_view origin) {
  wire::CandidateList<Candidate> candidates(kPlanSchema, wire::read_candidate);
  return with_kernel_as_entry(read_whole_plan({json, origin}, candidates));
}

Json as_json(const Plan& plan) {
  return plan_head(plan).add("candidates", json_list(plan.candidates, wire::kAsJson)).take();
}

std::string format_plan(const Plan& plan, const std::filesystem::path& folder) {
  return format_json(plan_head(plan, folder).take(), "candidates", plan.candidates.size(),
                     [&](std::size_t i) { return as_json(plan.candidates[i]); });
}

}  // namespace ptxtune
