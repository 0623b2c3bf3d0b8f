#include "supervisor/election_words.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "input/json.hpp"

namespace ptxtune::supervisor {
namespace {

using Sign = Decision::Sign;

constexpr std::size_t kMostShown = 4;

std::string members_text(const PartyWords& party) {
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(party.size(), kMostShown); ++i) shown.push_back(config_text(party[i]));
  if (party.size() > kMostShown) shown.push_back(fmt::format("{} more", party.size() - kMostShown));
  return fmt::format("{}", fmt::join(shown, "; "));
}

std::string reference_line(const Config& config) {
  std::vector<std::string> members;
  for (const auto& [name, value] : config) {
    const auto* text = std::get_if<std::string>(&value);
    members.push_back(fmt::format("{} = {}", name, text != nullptr ? compact_json(*text) : to_string(value)));
  }
  return fmt::format("reference = {{ {} }}", fmt::join(members, ", "));
}

std::string sign_text(Sign sign, std::size_t party) {
  if (sign == Sign::kMajority) return fmt::format("group {} is the majority", party + 1);
  if (sign == Sign::kStart) return fmt::format("`start` is in group {}", party + 1);
  return fmt::format("group {} uses input elements that the other ignores", party + 1);
}

}  // namespace

std::string elected_text(const std::vector<PartyWords>& parties, const Decision& decision) {
  std::size_t voters = 0;
  for (const PartyWords& party : parties) voters += party.size();
  const PartyWords& elected = parties.at(decision.elected().value());
  const char* why = decision.sign == Sign::kMajority ? "that is a majority"
                    : decision.sign == Sign::kStart  ? "`start` is among them"
                                                     : "the others ignore input elements that they use";
  return fmt::format(
      "no reference was named, and configurations disagree. The result of {} of {} ({}) counts as right, since {}",
      elected.size(), voters, members_text(elected), why);
}

std::string undecided_text(const std::vector<PartyWords>& parties, const Decision& decision,
                           const std::string& difference) {
  std::string text = "the configurations disagree, and ";
  text += decision.objection
              ? fmt::format("so do the signs: {}, but {}.", sign_text(decision.sign, *decision.favourite),
                            sign_text(decision.objection->first, decision.objection->second))
              : "nothing shows which are right.";
  for (std::size_t i = 0; i < parties.size(); ++i) {
    const bool is_named = decision.objection && (i == decision.favourite || i == decision.objection->second);
    if (i >= kMostShown && !is_named) continue;
    text += fmt::format(" Group {}, of {}: {}. If it is right, add under [check]: {}.", i + 1, parties[i].size(),
                        members_text(parties[i]), reference_line(parties[i].front()));
  }
  if (parties.size() > kMostShown) text += fmt::format(" There are up to {} groups in all.", parties.size());
  return text + " One difference: " + difference;
}

}  // namespace ptxtune::supervisor
