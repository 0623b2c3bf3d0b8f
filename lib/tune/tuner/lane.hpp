#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include <utility>
#include "planner/builder.hpp"

namespace ptxtune::tune {

/// Lets one problem's proposals through in their order, though they finish compiling in any. So plans repeat.
class Lane {
 public:
  enum class Rule {
    kInOrder,
    kMayOvertake,  ///< A candidate need not wait for an earlier one, which still gets its place in the files.
    kAsTheyCome,
  };
  /// `overtaken_by` is the number of candidates that were let through sooner, and belong after this one.
  using Take = std::function<void(planner::Built built, std::size_t overtaken_by)>;

  /// The turn of a new proposal.
  std::uint64_t join() { return joined_++; }
  void arrive(std::uint64_t turn, planner::Built built) { waiting_.emplace(turn, std::move(built)); }
  /// The first `ordered` proposals keep their order under any rule.
  void let_through(Rule rule, std::uint64_t ordered, const Take& take);

 private:
  std::map<std::uint64_t, planner::Built> waiting_;
  std::set<std::uint64_t> ahead_;  ///< The turns that went before an earlier one that is still to come.
  std::uint64_t joined_ = 0;
  std::uint64_t passed_ = 0;
};

}  // namespace ptxtune::tune
