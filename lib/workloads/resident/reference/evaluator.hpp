#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workloads/resident/reference/table.hpp"

namespace ptxtune::resident::cpu {

/// Works out one op of a schedule, each time that it runs. It remembers enough of the pass before to leave alone the
/// rows that it has seen already.
class Evaluator {
 public:
  Evaluator(const Schedule& schedule, const Op& op, bool order_shows, Budget& budget)
      : schedule_(schedule), op_(op), order_shows_(order_shows), budget_(budget) {}

  /// An input may be turned into a slice. An op with fewer inputs ignores the others.
  Table result(Table& left, Table& right);
  /// Lets go of the rows that it remembers.
  void forget() { memory_ = {}; }

 private:
  struct Memory {
    Slice left, right;  ///< The inputs of a binary op, if both were slices.
    Table result;
    Slice input, output;  ///< Of continued().
    Slice base, holder;   ///< An overlay's base that was wholly in the set that a diff subtracts.
    Slice placed;         ///< The latest result of subtract_in_place().
    u32 misplaced = 0;    ///< How often that did not become part of the total.
  };
  using Fill = std::function<void(RowStore& result, const Table& part)>;

  /// Fills a store from `input`. If that has only grown since the last pass, the store then made gets just the rest.
  Slice continued(const Table& input, RowStore::Kind kind, const Fill& fill);
  Table project(Table& input);
  Slice distinct(Table& input);
  Table combine(Table& left, Table& right);
  Slice diff(const Table& left, Table& right);
  /// The same rows, or fewer where it is known that `set` has the others.
  Table unknown_to(const Slice& set, const Table& rows);
  bool may_grow_in_place(const Slice& total);

  const Schedule& schedule_;
  const Op& op_;
  bool order_shows_;
  Budget& budget_;
  Memory memory_;
};

}  // namespace ptxtune::resident::cpu
