#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/config.hpp"
#include "workloads/resident/program.hpp"
#include "workloads/resident/rules/datalog.hpp"

/// The orders in which each rule's atoms may be joined, ranked by the sizes of the data.
namespace ptxtune::resident::rules {

inline constexpr std::size_t kMostOrders = 4;
inline constexpr std::string_view kOrderPrefix = "ORDER_";

struct JoinStep {
  std::size_t atom = 0;        ///< In the rule's body.
  bool is_repetitive = false;  ///< Its rows are worth ridding of duplicates before the next step.
};
using JoinOrder = std::vector<JoinStep>;

/// A rule that has several orders. Value i of its dimension takes the i-th, or else the last.
struct OrderChoice {
  std::string dimension;
  std::vector<std::string> orders;  ///< As text, the likeliest first.
  std::size_t plausible = 1;        ///< So many of them might be the fastest.
  double cost = 0;                  ///< Of the first, in rows.
};

class JoinOrders {
 public:
  JoinOrders(const RuleSet& set, const Program& sources);

  [[nodiscard]] const std::vector<OrderChoice>& choices() const { return choices_; }
  /// `first` is the atom whose new rows a recursive rule starts from; 0 for any other rule.
  [[nodiscard]] const JoinOrder& order_of(std::size_t rule, std::size_t first, const Config& config) const;

 private:
  struct RuleOrders {
    std::string dimension;
    std::map<std::size_t, std::vector<JoinOrder>> by_first;
  };

  std::vector<RuleOrders> rules_;
  std::vector<OrderChoice> choices_;
};

}  // namespace ptxtune::resident::rules
