#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "workloads/resident/fusion.hpp"
#include "workloads/resident/query.hpp"

namespace ptxtune::resident {

/// The ops of any order but the plan's own have ids above this.
inline constexpr u32 kOtherOrderIds = 1'000'000;

/// A query's schedules for the join orders that a space has. They share their slots, their regions' labels and so their
/// receipt; a candidate of another order than the first only replaces the plan's op_buffers().
class Orders {
 public:
  Orders(std::shared_ptr<const Query> query, const std::vector<Dimension>& dimensions);

  /// With each dimension's first value, and with the sources' rows.
  [[nodiscard]] Schedule first() const { return query_->schedule(first_, scratch_); }
  /// Those that differ from the first in one rule.
  [[nodiscard]] std::vector<AnalysedSchedule> others() const;
  [[nodiscard]] bool is_first(const Config& config) const;
  /// Nothing if the slots do not do, which takes several rules' orders together.
  [[nodiscard]] std::optional<AnalysedSchedule> other(const Config& config) const;

 private:
  std::shared_ptr<const Query> query_;
  Config first_;
  std::vector<Config> others_;
  std::vector<Relation> scratch_;
  std::vector<Region> regions_;
};

}  // namespace ptxtune::resident
