#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include <array>
#include <charconv>
#include <cmath>
#include "base/hash.hpp"
#include "formats/plan_files.hpp"
#include "formats/wire.hpp"
#include "input/json.hpp"

namespace ptxtune {
namespace {

void name_by_content(std::vector<Buffer>& buffers, const PlanFolder& folder) {
  for (Buffer& buffer : buffers) {
    if (auto* const file = std::get_if<FileInit>(&buffer.init); file != nullptr && !file->loan)
      file->path = folder.fingerprint(file->path);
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

/// Without the gate's remarks and its place in a list, on which no result depends.
Candidate by_content(Candidate candidate, const PlanFolder& folder) {
  candidate.gate = {};
  candidate.listed.clear();
  for (Launch& launch : candidate.launches) {
    if (!launch.ptx.empty()) launch.ptx = folder.fingerprint(launch.ptx);
    if (!launch.cubin.empty()) launch.cubin = folder.fingerprint(launch.cubin);
  }
  name_by_content(candidate.buffers, folder);
  sort_constants(candidate.trace);
  return candidate;
}

/// The text that a candidate's digest is taken of. `export` matches stored verdicts with their plan by that digest,
/// so this layout can never change, however files come to be written. `margin` is a line break and the indentation.
std::string key_text(const Json& json, const std::string& margin) {
  constexpr std::size_t kWidth = 100;
  if (json.is_number_float() && std::isfinite(json.get<double>())) {
    std::array<char, 32> digits{};
    const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), json.get<double>()).ptr);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (!json.is_structured()) return compact_json(json);
  const std::string inner = margin + "  ";
  std::vector<std::string> parts;
  std::size_t width = 0;
  bool one_line = margin.size() > 1 || json.empty();
  for (auto item = json.begin(); item != json.end(); ++item) {
    parts.push_back((json.is_object() ? compact_json(item.key()) + ": " : "") + key_text(*item, inner));
    width += parts.back().size() + (width == 0 ? 1 : 2);
    one_line = one_line && !item->is_structured() && (width <= kWidth || (json.is_array() && !item->is_string()));
  }
  const std::string_view ends = json.is_array() ? "[]" : "{}";
  if (one_line) return fmt::format("{}{}{}", ends[0], fmt::join(parts, ", "), ends[1]);
  return fmt::format("{}{}{}{}{}", ends[0], inner, fmt::join(parts, "," + inner), margin, ends[1]);
}

}  // namespace

std::string inputs_digest(const Plan& plan, const PlanFolder& folder) {
  if (!plan.inputs.empty()) return plan.inputs;
  std::vector<Buffer> inputs = plan.buffers;
  std::erase_if(inputs, [](const Buffer& buffer) { return buffer.role != Role::kIn && buffer.role != Role::kInout; });
  std::sort(inputs.begin(), inputs.end(), [](const Buffer& a, const Buffer& b) { return a.name < b.name; });
  name_by_content(inputs, folder);
  for (Buffer& buffer : inputs) forget_statement(buffer.init);
  return fingerprint(compact_json(json_list(inputs, wire::kAsJson)));
}

std::string setup_digest(const Plan& plan, const PlanFolder& folder) {
  Plan setup{.recorded = plan.recorded,
             .sizes = plan.sizes,
             .buffers = plan.buffers,
             .checks = plan.checks,
             .trace = plan.trace,
             .conditions = plan.conditions};
  name_by_content(setup.buffers, folder);
  sort_constants(setup.trace);
  for (Check& check : setup.checks) {
    auto* const values = std::get_if<ValuesCheck>(&check);
    if (values == nullptr) continue;
    if (!values->file.empty()) values->file = folder.fingerprint(values->file);
    for (auto& [inputs, file] : values->other_files) file = folder.fingerprint(file);
  }
  if (const auto& reference = plan.reference)
    setup.reference = {.candidate = by_content(reference->candidate, folder),
                       .independent_if = reference->independent_if};
  return fingerprint(compact_json(as_json(setup)));
}

std::string candidate_digest(const Candidate& candidate, const PlanFolder& folder) {
  return fingerprint(key_text(as_json(by_content(candidate, folder)), "\n") + '\n');
}

std::string plan_digest(const Plan& plan, const PlanFolder& folder, std::string_view later_candidates) {
  Plan rest{.kernel = plan.kernel,
            .arch = plan.arch,
            .problem = plan.problem,
            .measure = plan.measure,
            .work = plan.work,
            .inputs = plan.inputs,
            .outputs = plan.outputs};
  for (Output& output : rest.outputs) {
    for (Coding& coding : output.codings) {
      if (!coding.names.empty()) coding.names = folder.fingerprint(coding.names);
    }
  }
  std::string parts = compact_json(as_json(rest)) + setup_digest(plan, folder);
  for (const Excluded& excluded : plan.excluded) (parts += excluded.id) += name_of(excluded.status);
  for (const Candidate& candidate : plan.candidates) parts += candidate_digest(candidate, folder);
  return fingerprint(parts += later_candidates);
}

}  // namespace ptxtune
