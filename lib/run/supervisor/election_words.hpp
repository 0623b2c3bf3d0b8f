#pragma once

#include <string>
#include <vector>

#include "supervisor/election_rules.hpp"

/// What the user is told of an election.
namespace ptxtune::supervisor {

/// A party's configurations.
using PartyWords = std::vector<Config>;

std::string elected_text(const std::vector<PartyWords>& parties, const Decision& decision);

/// The parties, why none is elected, and the line that would settle it. `difference` is one that was found.
std::string undecided_text(const std::vector<PartyWords>& parties, const Decision& decision,
                           const std::string& difference);

}  // namespace ptxtune::supervisor
