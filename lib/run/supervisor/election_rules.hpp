#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "protocol/worker_messages.hpp"

/// Which of several groups of configurations is right, apart from how the groups are found.
namespace ptxtune::supervisor {

/// Configurations that agree with each other.
struct Party {
  std::size_t votes = 0;
  bool has_start = false;
  std::vector<worker::Response> responses;  ///< Of one of them; empty if they were not looked for.
};

/// True when `one` ignores an input element that `other` depends on, and not the other way round too.
bool drops_terms(const Party& one, const Party& other);

struct Decision {
  enum class Sign { kMajority, kStart, kDroppedTerms };
  std::optional<std::size_t> favourite;  ///< The party that `sign` is for.
  Sign sign = Sign::kMajority;
  /// Another sign, and the party that it is for. Then the favourite is not elected.
  std::optional<std::pair<Sign, std::size_t>> objection;

  [[nodiscard]] std::optional<std::size_t> elected() const { return objection ? std::nullopt : favourite; }
};

/// A strict majority decides. Without one, the user's `start` does, if no party is larger than its own. Without that,
/// a largest party does, if all its rivals drop terms. `unplaced` voters are known to be in none of the parties.
Decision decide(const std::vector<Party>& parties, std::size_t unplaced);

}  // namespace ptxtune::supervisor
