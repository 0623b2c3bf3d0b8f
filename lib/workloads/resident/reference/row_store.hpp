#pragma once

#include <map>
#include <vector>

#include "workloads/resident/reference/index.hpp"

namespace ptxtune::resident::cpu {

/// Rows that are only ever added to, so that a range of them never changes, and its indexes never go stale.
class RowStore {
 public:
  enum class Kind {
    kList,  ///< Its rows stand in the relation's order, and may repeat.
    kSet,   ///< No two are equal. They stand as they came, and the relation's order is the sorted one.
  };

  RowStore(const Schema& schema, Kind kind, Budget& budget);
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] u32 size() const { return static_cast<u32>(rows_.count); }

  /// For a set, the caller knows that they are new.
  void append(const Rows& batch);
  /// Adds to a set the rows that it lacks.
  void insert(const Rows& batch);
  /// Where each row of the batch is in a set, or kAbsent.
  const std::vector<u32>& find(const Rows& batch);

  /// It lasts as long as the store, and covers what it has been extended to.
  Index& index_on(const Columns& columns);

 private:
  void pay_for(std::size_t rows);
  /// Enters the appended rows in `members_`.
  void catch_up();
  [[nodiscard]] bool is_at(u32 number, Row row) const {
    return whole_.is_exact() || std::ranges::equal(row, rows_[number]);
  }

  Schema schema_;
  Kind kind_;
  Budget& budget_;
  Rows rows_;
  Key whole_;
  KeyTable members_;
  u32 entered_ = 0;
  std::vector<u32> found_;
  std::map<Columns, Index> indexes_;
};

}  // namespace ptxtune::resident::cpu
