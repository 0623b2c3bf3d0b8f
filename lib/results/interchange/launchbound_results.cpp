#include "interchange/launchbound_results.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <sstream>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "interchange/foreign.hpp"
#include "interchange/launchbound_gate.hpp"

namespace ptxtune::interchange {
namespace {

DimValue value_from_word(const std::string& word) {
  if (word == "true" || word == "false") return word == "true";
  std::int64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return std::to_string(number) == word ? DimValue(number) : DimValue(word);
}

/// From `A=1 B=two words`.
Config dims_from_text(const std::string& text) {
  std::map<std::string, std::string> words;
  std::istringstream stream(text);
  std::string name;
  for (std::string word; stream >> word;) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      name = word.substr(0, equals);
      words[name] = word.substr(equals + 1);
    } else if (!name.empty()) {
      words[name] += " " + word;
    }
  }
  Config dims;
  for (const auto& [dimension, word] : words) dims[dimension] = value_from_word(word);
  return dims;
}

void add_launchbound_candidate(ForeignRun& run, const Json& candidate, const LaunchboundGate& gate,
                               const RecordPlace& place) {
  Verdict verdict;
  verdict.id = text_of(candidate, "id");
  if (verdict.id.empty()) place.refuse("'id' is missing");
  verdict.dims = dims_from_text(text_of(candidate, "config"));
  verdict.detail = text_of(candidate, "error");
  verdict.unsafe_candidate = gate.admits(verdict.id) == false;
  if (verdict.unsafe_candidate && verdict.detail.empty()) verdict.detail = "launchbound's gate did not admit it";
  double headline = 0;
  if (const std::string status = text_of(candidate, "status"); status == "ok") {
    const Json& median = field_of(field_of(candidate, "summary"), "median_ms");
    headline = set_times(verdict, field_of(candidate, "times_ms"), median, 1, place);
    const Json& repeats = field_of(candidate, "repeats");
    if (repeats.is_number() && repeats > verdict.repeats) verdict.stop_reason = StopReason::kScreened;
  } else if (status == "error" || status == "timeout") {
    verdict.status = status == "error" ? Status::kLaunchError : Status::kTimeout;
  } else {
    place.refuse(fmt::format("'status' is '{}'; {} has ok, error and timeout", status, kLaunchboundSchema));
  }
  run.add(std::move(verdict), headline, place);
}

void warn_of_unjudged(const Verdicts& verdicts, const LaunchboundGate& gate, std::string_view origin) {
  const auto unjudged = std::ranges::count_if(verdicts.candidates, [&](const Verdict& verdict) {
    return can_win(verdict) && !gate.admits(verdict.id).has_value();
  });
  if (unjudged == 0) return;
  log::warn(
      "{}: the gate's verdict on {} of its candidates is unknown, so if launchbound made it with --allow-unsafe, a "
      "disqualified one may win; put that run's verdicts at {}",
      origin, unjudged, gate.file().string());
}

}  // namespace

Verdicts parse_launchbound_results(std::string_view text, std::string_view origin) {
  const Json file = parse_json(text, origin);
  if (const std::string schema = text_of(file, "schema"); schema != kLaunchboundSchema) {
    throw InputError("{}: the schema is {}; this release reads {}", origin, schema, kLaunchboundSchema);
  }
  const Json& candidates = field_of(file, "candidates");
  if (!candidates.is_array()) throw InputError("{}: 'candidates' should be a list", origin);
  Verdicts header;
  header.kernel = text_of(file, "kernel");
  header.entry = text_of(file, "entry");
  header.device.name = text_of(file, "device_name");
  header.device.compute_capability = text_of(file, "device_cc");
  header.device.driver = text_of(file, "driver_version");
  header.check = "not recorded in results.v1";
  header.budget_exhausted = field_of(file, "budget_exhausted") == true;
  header.complete = !header.budget_exhausted;
  header.replayed = field_of(file, "replayed") == true;
  const LaunchboundGate gate(origin);
  ForeignRun run(std::move(header));
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    add_launchbound_candidate(run, candidates[index], gate, {origin, fmt::format("candidates[{}]", index)});
  }
  Verdicts verdicts = std::move(run).finish(false);
  warn_of_unjudged(verdicts, gate, origin);
  return verdicts;
}

}  // namespace ptxtune::interchange
