#include "interchange/launchbound_gate.hpp"

#include "input/json_node.hpp"
#include "interchange/file_kind.hpp"
#include "interchange/foreign.hpp"

namespace ptxtune::interchange {

LaunchboundGate::LaunchboundGate(const std::filesystem::path& results)
    : file_(results.parent_path() / "verdicts.json") {
  std::error_code unreadable;
  if (!std::filesystem::exists(file_, unreadable) || kind_of_file(file_) != FileKind::kUnknown) return;
  const Json json = read_json(file_);
  if (text_of(json, "schema") != "verdicts.v1") return;
  const std::string origin = file_.string();
  const JsonNode root(json, origin);
  const JsonNode list = root.at("candidates");
  std::size_t index = 0;
  for (const Json& element : list.elements()) {
    const JsonNode candidate(list, element, index++);
    const auto verdict = candidate.at("verdict").as<std::string>();
    admitted_[candidate.at("id").as<std::string>()] =
        verdict == "clean" || verdict == "admitted_with_caveats" || verdict == "ungated";
  }
}

std::optional<bool> LaunchboundGate::admits(const std::string& id) const {
  const auto found = admitted_.find(id);
  return found == admitted_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ptxtune::interchange
