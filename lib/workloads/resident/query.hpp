#pragma once

#include <memory>
#include <string>
#include <vector>

#include "workloads/resident/program.hpp"
#include "workloads/resident/rules/expand.hpp"

namespace ptxtune::resident {

/// A workload's relations and their rows, with its schedule in each order of the rules' joins. A written schedule has
/// one order.
class Query {
 public:
  /// Reads the sources. Throws InputError.
  explicit Query(const WorkloadRequest& request);

  [[nodiscard]] const std::vector<rules::OrderChoice>& choices() const { return rules_.choices; }
  [[nodiscard]] bool has_rules() const { return rules_.write != nullptr; }
  /// The rules' schedule as TOML.
  [[nodiscard]] std::string text(const Config& config) const { return rules_.write(config).text; }

  /// A valid schedule, in the orders that `config` chooses. It has no rows. See lower() for `scratch`.
  [[nodiscard]] Schedule outline(const Config& config = {}, std::span<const Relation> scratch = {}) const;
  /// The same, with the sources' rows.
  [[nodiscard]] Schedule schedule(const Config& config = {}, std::span<const Relation> scratch = {}) const;

 private:
  WorkloadRequest request_;
  rules::Expansion rules_;  ///< Without rules, it has only the program.
  std::vector<Rows> rows_;  ///< Of the declared relations, which the program is rid of.
};

/// The one that the request has, else a new one.
std::shared_ptr<const Query> query_of(const WorkloadRequest& request);

}  // namespace ptxtune::resident
