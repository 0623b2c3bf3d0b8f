#include "supervisor/election_rules.hpp"

#include <algorithm>

namespace ptxtune::supervisor {
namespace {

bool ignores_some(const Party& one, const Party& other) {
  for (std::size_t i = 0; i < std::min(one.responses.size(), other.responses.size()); ++i) {
    if (one.responses[i] == worker::Response::kNone && other.responses[i] == worker::Response::kChanged) return true;
  }
  return false;
}

/// The place of the first party for which `holds`.
template <typename Predicate>
std::optional<std::size_t> first_party(const std::vector<Party>& parties, const Predicate& holds) {
  const auto found = std::ranges::find_if(parties, holds);
  return found == parties.end() ? std::nullopt : std::optional<std::size_t>(found - parties.begin());
}

}  // namespace

bool drops_terms(const Party& one, const Party& other) { return ignores_some(one, other) && !ignores_some(other, one); }

Decision decide(const std::vector<Party>& parties, std::size_t unplaced) {
  using Sign = Decision::Sign;
  std::size_t voters = unplaced;
  std::size_t most = 0;
  for (const Party& party : parties) {
    voters += party.votes;
    most = std::max(most, party.votes);
  }
  const auto has_most = [&](const Party& party) { return party.votes == most; };
  const bool is_even_split = std::ranges::count_if(parties, has_most) > 1;
  const auto outlasts_rivals = [&](const Party& party) {
    return has_most(party) && std::ranges::all_of(parties, [&](const Party& other) {
             return &other == &party || (is_even_split && !has_most(other)) || drops_terms(other, party);
           });
  };
  const std::optional<std::size_t> start = first_party(parties, &Party::has_start);

  Decision decision;
  if (2 * most > voters) {
    decision = {first_party(parties, has_most), Sign::kMajority};
  } else if (start && has_most(parties[*start]) && unplaced <= most) {
    decision = {start, Sign::kStart};
  } else if (unplaced == 0) {
    decision = {first_party(parties, outlasts_rivals), Sign::kDroppedTerms};
  }
  if (!decision.favourite) return decision;
  const Party& favourite = parties[*decision.favourite];
  if (start && start != decision.favourite) {
    decision.objection = {Sign::kStart, *start};
  } else if (const auto fuller =
                 first_party(parties, [&](const Party& other) { return drops_terms(favourite, other); })) {
    decision.objection = {Sign::kDroppedTerms, *fuller};
  }
  return decision;
}

}  // namespace ptxtune::supervisor
