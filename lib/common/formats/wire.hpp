#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/serialize.hpp"
#include "formats/words.hpp"
#include "input/json_node.hpp"
#include "input/json_object.hpp"

/// The parts of plans and verdicts as JSON; for this module only. Others use serialize.hpp.
namespace ptxtune::wire {

template <typename... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <typename... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

/// as_json() as an object that can be passed on.
inline constexpr auto kAsJson = [](const auto& value) { return as_json(value); };

/// An object whose members are all of one simple type.
template <typename Value>
std::map<std::string, Value> read_map(const JsonNode& node) {
  std::map<std::string, Value> values;
  for (const auto& [name, value] : node.members()) values[name] = JsonNode(node, value, name).as<Value>();
  return values;
}

// common_json.cpp
/// Refuses another kind of file, and a newer version of this kind.
void require_schema(const JsonNode& file, std::string_view schema);
/// Refuses a list's element at `index` when that is past kMaxCandidates.
void require_room(const JsonNode& element, std::size_t index);
/// Adds `id`, `config` and `dims`.
void add_identity(JsonObject& object, const std::string& id, const Config& dims);
/// From `dims`, else from `config`.
Config read_dims(const JsonNode& owner);
Config read_config(const JsonNode& node);
ProblemValues read_problem(const JsonNode& node);
void add_work(JsonObject& object, const Work& work);
Work read_work(const JsonNode& node);
MeasureSettings read_settings(const JsonNode& node);
Excluded read_excluded(const JsonNode& node);

// buffer_json.cpp
Json element_json(ElementType type, Bits bits);
Bits read_element(const JsonNode& node, ElementType type);
Json quantity_json(const Quantity& quantity);
Quantity read_quantity(const JsonNode& node);
Json record_json(std::string_view kind, const Record& record);
Record read_record(const JsonNode& node);
Buffer read_buffer(const JsonNode& node);

// descriptor_json.cpp
/// A patch that has a descriptor, without its place in the record.
Json descriptor_json(const Patch& patch);
Patch read_descriptor(const JsonNode& node);

// launch_json.cpp
void add_launch(JsonObject& object, const Launch& launch);
/// `owner_keys` are the other keys that the object may have.
Launch read_launch(const JsonNode& node, const std::string& default_ptx, JsonNode::Words owner_keys);
Dim3 read_dim3(const JsonNode& node);

// check_json.cpp
/// An `rtol` or `atol` that is left out comes back as NaN, to be settled by the buffer's type.
Check read_check(const JsonNode& node);
Json trace_field_json(const TraceField& field);
TraceField read_trace_field(const JsonNode& node);
Json condition_json(const Condition& condition);
Condition read_condition(const JsonNode& node);
Json output_json(const Output& output);
Output read_output(const JsonNode& node);

// candidate_json.cpp
/// Stands for a `warmup` or `repeats` that was left out.
inline constexpr std::uint32_t kInherited = UINT32_MAX;
/// What is left out and depends on the plan stays empty, or kInherited, until complete_candidate().
Candidate read_candidate(const JsonNode& node);
void complete_candidate(Candidate& candidate, const std::string& kernel, const MeasureSettings& measure);

// plan_json.cpp
/// Like parse_plan(), but an `entry` that is left out stays empty.
Plan parse_plan_as_written(std::string_view text, std::string_view origin);
/// Calls `visit` on the reference and on each candidate.
template <typename AnyPlan, typename Visit>
void for_each_candidate(AnyPlan& plan, const Visit& visit) {
  if (plan.reference) visit(plan.reference->candidate);
  for (auto& candidate : plan.candidates) visit(candidate);
}

// knob_json.cpp
/// Its file is relative to `folder`, unless that is empty.
Json knob_json(const Knob& knob, const std::filesystem::path& folder);
Knob read_knob(const JsonNode& node);

// size_probes.cpp
Json probes_json(const SizeProbes& probes);
SizeProbes read_probes(const JsonNode& node);

// service.cpp
Json service_json(const Service& service);
Service read_service(const JsonNode& node);

// answer.cpp
Answer read_answer(const JsonNode& node);

// verdict_json.cpp
Verdict read_verdict(const JsonNode& node);

// verdicts_json.cpp
SearchInfo read_search(const JsonNode& node);
Shard read_shard(const JsonNode& node);
Json shard_json(const Shard& shard);

// launchbound_plan.cpp
inline constexpr std::string_view kLaunchboundSchema = "plan.v1";
Plan read_launchbound_plan(const JsonNode& file);

}  // namespace ptxtune::wire
