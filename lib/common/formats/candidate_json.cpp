#include "formats/launch.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

Gate read_gate(const JsonNode& node) {
  node.allow_only({"verdict", "reason"});
  Gate gate{.verdict = wire::read_word<GateVerdict>(node.at("verdict")), .reason = ""};
  node.read("reason", gate.reason);
  return gate;
}

}  // namespace

Candidate wire::read_candidate(const JsonNode& node) {
  Launch first = read_launch(node, "",
                             {"id", "config", "dims", "unsafe_candidate", "warmup", "repeats", "gate", "steps",
                              "buffers", "trace", "work", "listed", "extra_ms", "stagger"});
  Candidate candidate{.dims = read_dims(node), .warmup = kInherited, .repeats = kInherited};
  node.read("id", candidate.id);
  node.read("gate", candidate.gate, read_gate);
  candidate.unsafe_candidate = candidate.gate.verdict == GateVerdict::kRefused;
  node.read("unsafe_candidate", candidate.unsafe_candidate);
  node.read("listed", candidate.listed);
  node.read("extra_ms", candidate.extra_ms);
  if (candidate.extra_ms < 0) node.at("extra_ms").expected("milliseconds, 0 or more");
  node.read("stagger", candidate.stagger);
  node.read("warmup", candidate.warmup);
  node.read("repeats", candidate.repeats);
  node.read_list("steps", candidate.launches, [&](const JsonNode& step) { return read_launch(step, first.ptx, {}); });
  candidate.launches.insert(candidate.launches.begin(), std::move(first));
  node.read_list("buffers", candidate.buffers, read_buffer);
  node.read_list("trace", candidate.trace, read_trace_field);
  if (const auto work = node.find("work")) work->allow_only({"bytes", "flops"});
  node.read("work", candidate.work, read_work);
  return candidate;
}

void wire::complete_candidate(Candidate& candidate, const std::string& kernel, const MeasureSettings& measure) {
  if (candidate.id.empty()) candidate.id = config_id(kernel, candidate.dims);
  if (candidate.warmup == kInherited) candidate.warmup = measure.warmup;
  if (candidate.repeats == kInherited) candidate.repeats = measure.repeats;
}

Json as_json(const Candidate& candidate) {
  JsonObject object;
  wire::add_identity(object, candidate.id, candidate.dims);
  object.add("unsafe_candidate", candidate.unsafe_candidate);
  if (!candidate.launches.empty()) {
    wire::add_launch(object, candidate.launches[0]);
    object.add_list("steps", std::span(candidate.launches).subspan(1), wire::kAsJson);
  }
  object.add("warmup", candidate.warmup).add("repeats", candidate.repeats);
  object.add("gate",
             JsonObject().add("verdict", name_of(candidate.gate.verdict)).add("reason", candidate.gate.reason).take());
  object.add_list("buffers", candidate.buffers, wire::kAsJson)
      .add_list("trace", candidate.trace, wire::trace_field_json);
  wire::add_work(object, candidate.work);
  object.add_if(candidate.extra_ms > 0, "extra_ms", candidate.extra_ms).add_if(!candidate.stagger, "stagger", false);
  return object.add_unless_empty("listed", candidate.listed).take();
}

Candidate candidate_from_json(const Json& json, std::string_view origin) {
  Candidate candidate = wire::read_candidate({json, origin});
  // Without the plan, its kernel is unknown, and with it the ID.
  const std::string id = candidate.id;
  wire::complete_candidate(candidate, "", {});
  candidate.id = id;
  return candidate;
}

}  // namespace ptxtune
