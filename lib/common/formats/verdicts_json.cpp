#include "base/error.hpp"
#include "formats/candidate_list.hpp"
#include "formats/wire.hpp"
#include "input/json.hpp"

namespace ptxtune {
namespace {

DeviceInfo read_device(const JsonNode& node) {
  DeviceInfo device;
  node.read("name", device.name);
  node.read("uuid", device.uuid);
  node.read("compute_capability", device.compute_capability);
  node.read("driver", device.driver);
  node.read("cuda_version", device.cuda_version);
  node.read("ordinal", device.ordinal);
  node.read("sm_count", device.sm_count);
  if (const auto clocks = node.find("clocks")) {
    clocks->read("sm_mhz", device.sm_clock_mhz);
    clocks->read("memory_mhz", device.memory_clock_mhz);
  }
  node.read("memory_bytes", device.memory_bytes);
  node.read("memory_bandwidth_gbs", device.memory_bandwidth_gbs);
  return device;
}

JsonObject verdicts_head(const Verdicts& verdicts) {
  JsonObject object;
  object.add("schema", kVerdictsSchema).add("kernel", verdicts.kernel);
  object.add_unless_empty("entry", verdicts.entry).add_unless_empty("arch", verdicts.arch);
  object.add_unless_empty("compiler", verdicts.compiler);
  object.add("problem", as_json(verdicts.problem)).add("inputs_digest", verdicts.inputs_digest);
  object.add_unless_empty("plan_digest", verdicts.plan_digest).add("device", as_json(verdicts.device));
  wire::add_work(object.add("settings", as_json(verdicts.settings)).add("objective", verdicts.objective),
                 verdicts.work);
  if (verdicts.shard) object.add("shard", wire::shard_json(*verdicts.shard));
  object.add_if(verdicts.merged_shards != 0, "merged_shards", verdicts.merged_shards);
  if (verdicts.search) object.add("search", as_json(*verdicts.search));
  object.add_if_set("allow_unsafe_reason", verdicts.allow_unsafe_reason).add_unless_empty("check", verdicts.check);
  object.add_if_set("reference", verdicts.reference)
      .add_if_set("start", verdicts.start)
      .add("replayed", verdicts.replayed);
  object.add("complete", verdicts.complete).add_if(verdicts.budget_exhausted, "budget_exhausted", true);
  object.add_unless_empty("notes", verdicts.notes);
  if (const auto& doubt = verdicts.doubt)
    object.add("doubt", JsonObject().add("kind", wire::word_for(doubt->kind)).add("detail", doubt->detail).take());
  if (const auto& times = verdicts.program)
    object.add("program", JsonObject().add("written_ms", times->written_ms).add("winner_ms", times->winner_ms).take());
  object.add("best", verdicts.best ? Json(*verdicts.best) : Json()).add("ties", verdicts.ties);
  object.add_list("answers", verdicts.answers, wire::kAsJson)
      .add_list("services", verdicts.services, wire::service_json);
  object.add("excluded", json_list(verdicts.excluded, wire::kAsJson));
  return object;
}

Verdicts read_whole_verdicts(const JsonNode& file, wire::CandidateList<Verdict>& candidates) {
  wire::require_schema(file, kVerdictsSchema);
  Verdicts verdicts{.kernel = file.at("kernel").as<std::string>()};
  file.read("entry", verdicts.entry);
  file.read("arch", verdicts.arch);
  file.read("compiler", verdicts.compiler);
  file.read("problem", verdicts.problem, wire::read_problem);
  file.read("inputs_digest", verdicts.inputs_digest);
  file.read("plan_digest", verdicts.plan_digest);
  file.read("device", verdicts.device, read_device);
  file.read("settings", verdicts.settings, wire::read_settings);
  file.read("objective", verdicts.objective);
  file.read("work", verdicts.work, wire::read_work);
  file.read("shard", verdicts.shard, wire::read_shard);
  file.read("merged_shards", verdicts.merged_shards);
  file.read("search", verdicts.search, wire::read_search);
  file.read("allow_unsafe_reason", verdicts.allow_unsafe_reason);
  file.read("check", verdicts.check);
  file.read("reference", verdicts.reference);
  file.read("start", verdicts.start);
  file.read("replayed", verdicts.replayed);
  file.read("complete", verdicts.complete);
  file.read("budget_exhausted", verdicts.budget_exhausted);
  file.read("notes", verdicts.notes);
  file.read("doubt", verdicts.doubt, [](const JsonNode& node) {
    return Doubt{wire::read_word<Doubt::Kind>(node.at("kind")), node.at("detail").as<std::string>()};
  });
  file.read("program", verdicts.program, [](const JsonNode& node) {
    return ProgramTimes{node.at("written_ms").as<double>(), node.at("winner_ms").as<double>()};
  });
  file.read("best", verdicts.best);
  file.read("ties", verdicts.ties);
  file.read_list("answers", verdicts.answers, wire::read_answer);
  file.read_list("services", verdicts.services, wire::read_service);
  file.read_list("excluded", verdicts.excluded, wire::read_excluded);
  verdicts.candidates = candidates.finish(file);
  return verdicts;
}

}  // namespace

SearchInfo wire::read_search(const JsonNode& node) {
  SearchInfo search;
  node.read("strategy", search.strategy);
  node.read("evals", search.evals);
  node.read("seed", search.seed);
  return search;
}

Shard wire::read_shard(const JsonNode& node) {
  const Shard shard{node.at("index").as<std::uint32_t>(), node.at("count").as<std::uint32_t>()};
  if (shard.index >= shard.count) node.fail("`index` must be below `count`");
  return shard;
}

Json wire::shard_json(const Shard& shard) {
  return JsonObject().add("index", shard.index).add("count", shard.count).take();
}

Json as_json(const DeviceInfo& device) {
  JsonObject object;
  object.add("name", device.name).add("uuid", device.uuid).add("compute_capability", device.compute_capability);
  object.add("driver", device.driver).add("cuda_version", device.cuda_version);
  object.add("ordinal", device.ordinal).add("sm_count", device.sm_count);
  object.add("clocks",
             JsonObject().add("sm_mhz", device.sm_clock_mhz).add("memory_mhz", device.memory_clock_mhz).take());
  return object.add("memory_bytes", device.memory_bytes)
      .add("memory_bandwidth_gbs", device.memory_bandwidth_gbs)
      .take();
}

Json as_json(const SearchInfo& search) {
  JsonObject object;
  object.add("strategy", search.strategy).add_if_set("evals", search.evals);
  return object.add("seed", std::to_string(search.seed)).take();
}

std::string format_verdicts(const Verdicts& verdicts) {
  return format_json(verdicts_head(verdicts).take(), "candidates", verdicts.candidates.size(),
                     [&](std::size_t i) { return as_json(verdicts.candidates[i]); });
}

DeviceInfo device_from_json(const Json& json, std::string_view origin) { return read_device({json, origin}); }
Shard shard_from_json(const Json& json, std::string_view origin) { return wire::read_shard({json, origin}); }

SearchInfo search_from_json(const Json& json, std::string_view origin) { return wire::read_search({json, origin}); }

Verdicts parse_verdicts(std::string_view text, std::string_view origin) {
  wire::CandidateList<Verdict> candidates(kVerdictsSchema, wire::read_verdict);
  const Json json = candidates.parse(text, origin);
  return read_whole_verdicts({json, origin}, candidates);
}

}  // namespace ptxtune
