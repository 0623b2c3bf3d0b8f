#pragma once

#include <vector>

#include "workloads/resident/reference/key_table.hpp"

namespace ptxtune::resident::cpu {

/// Rows are passed on so many at a time, so that their look-ups overlap.
inline constexpr std::size_t kBatchRows = 256;

/// The row numbers from `begin` up to `end`.
struct Range {
  u32 begin = 0, end = 0;
  [[nodiscard]] u32 size() const { return end - begin; }
  [[nodiscard]] bool has(u32 row) const { return row >= begin && row < end; }
  bool operator==(const Range&) const = default;
};

/// Fills `batch` with the first rows of `rest`, and takes those from it. False when there are none.
bool take_batch(const Rows& rows, Range& rest, Rows& batch);

/// The rows of a growing table, grouped by a key.
class Index {
 public:
  /// Consecutive entries. They stay as they are when the index grows.
  struct Run {
    std::size_t first = 0;
    u32 count = 0;
  };

  /// `rows` must outlive it.
  Index(const Rows& rows, Key key) : rows_(rows), key_(std::move(key)) {}

  /// Takes in the rows before `end`.
  void extend(u32 end, Budget& budget);
  /// What extend() would cost, less what the want of it has cost so far.
  [[nodiscard]] u64 price(u32 end) const;
  /// Notes that so many rows were read one by one instead.
  void note_scan(u64 rows) { scanned_ += rows; }

  /// For each row of a batch, the entries within `range` that have its key.
  const std::vector<Run>& look_up(const Rows& batch, const Key& key, Range range, Budget& budget);
  [[nodiscard]] u32 row_at(std::size_t entry) const { return entries_[entry]; }

 private:
  void add(Run& group, u32 row);
  [[nodiscard]] bool has_key(u32 group, const Key& key, Row row) const;
  [[nodiscard]] Run within(Run group, Range range) const;

  const Rows& rows_;
  Key key_;
  KeyTable table_;
  std::vector<Run> groups_;
  std::vector<u32> entries_;  ///< Each group's rows, ascending, with room up to a power of two.
  std::vector<Run> found_;
  u32 end_ = 0;
  u64 scanned_ = 0;
};

}  // namespace ptxtune::resident::cpu
