#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/plan_files.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

void name_by_content(std::vector<Buffer>& buffers, const PlanFolder& folder) {
  for (Buffer& buffer : buffers) {
    if (auto* const file = std::get_if<FileInit>(&buffer.init)) file->path = folder.fingerprint(file->path);
  }
}

/// So that a tool that sorts a plan's keys does not change its digests.
Json with_sorted_keys(const Json& json) {
  if (json.is_array()) return json_list(json, with_sorted_keys);
  if (!json.is_object()) return json;
  std::map<std::string_view, const Json*> members;
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) members[key] = &value;
  JsonObject object;
  for (const auto& [key, value] : members) object.add(std::string(key), with_sorted_keys(*value));
  return object.take();
}

void sort_constants(std::vector<TraceField>& trace) {
  for (TraceField& field : trace) {
    if (auto* const constant = std::get_if<TraceConstant>(&field.source))
      constant->value = with_sorted_keys(constant->value);
  }
}

/// Without the gate's remarks, on which no result depends.
Candidate by_content(Candidate candidate, const PlanFolder& folder) {
  candidate.gate = {};
  for (Launch& launch : candidate.launches) launch.ptx = folder.fingerprint(launch.ptx);
  name_by_content(candidate.buffers, folder);
  sort_constants(candidate.trace);
  return candidate;
}

}  // namespace

std::string inputs_digest(const Plan& plan, const PlanFolder& folder) {
  if (!plan.inputs.empty()) return plan.inputs;
  std::vector<Buffer> inputs = plan.buffers;
  std::erase_if(inputs, [](const Buffer& buffer) { return buffer.role != Role::kIn && buffer.role != Role::kInout; });
  std::sort(inputs.begin(), inputs.end(), [](const Buffer& a, const Buffer& b) { return a.name < b.name; });
  name_by_content(inputs, folder);
  return fingerprint(compact_json(json_list(inputs, wire::kAsJson)));
}

std::string setup_digest(const Plan& plan, const PlanFolder& folder, DefaultTolerances defaults) {
  Plan setup{.sizes = plan.sizes,
             .buffers = plan.buffers,
             .checks = plan.checks,
             .trace = plan.trace,
             .conditions = plan.conditions};
  name_by_content(setup.buffers, folder);
  sort_constants(setup.trace);
  for (Check& check : setup.checks) {
    auto* const values = std::get_if<ValuesCheck>(&check);
    if (values == nullptr) continue;
    if (defaults == DefaultTolerances::kFixed) values->tolerance.follows_data = false;
    for (std::string* file : {&values->file, &values->second_file}) {
      if (!file->empty()) *file = folder.fingerprint(*file);
    }
  }
  if (plan.reference) setup.reference = Reference{.candidate = by_content(plan.reference->candidate, folder)};
  return fingerprint(compact_json(as_json(setup)));
}

std::string candidate_digest(const Candidate& candidate, const PlanFolder& folder) {
  return fingerprint(format_json(as_json(by_content(candidate, folder))));
}

std::string plan_digest(const Plan& plan, const PlanFolder& folder, std::string_view later_candidates) {
  const Plan rest{.kernel = plan.kernel,
                  .arch = plan.arch,
                  .problem = plan.problem,
                  .measure = plan.measure,
                  .work = plan.work,
                  .inputs = plan.inputs,
                  .outputs = plan.outputs};
  std::string parts = compact_json(as_json(rest)) + setup_digest(plan, folder);
  for (const Excluded& excluded : plan.excluded) (parts += excluded.id) += name_of(excluded.status);
  for (const Candidate& candidate : plan.candidates) parts += candidate_digest(candidate, folder);
  return fingerprint(parts += later_candidates);
}

}  // namespace ptxtune
