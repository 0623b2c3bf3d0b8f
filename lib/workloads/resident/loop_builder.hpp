#pragma once

#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "workloads/resident/fusion.hpp"

namespace ptxtune::resident {

/// Why a loop cannot be fused.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A set has no number until its diff, so one that is kept goes by a slot: its total, or its seed.
struct SetName {
  u32 slot = kNoIndex;
  u32 number = 0;  ///< Without a slot.
};

/// A counter of fused_loop.hpp.
struct CounterName {
  u32 counter = 0;
  std::optional<SetName> set;  ///< With a set, `counter` is a SetCounter.
};

/// A relation that rows are looked up in.
struct Lookup {
  u32 slot = kNoIndex;
  bool grows = false;  ///< The slot is a set's total.
};

struct LookupColumn {
  Lookup in;
  u32 column = 0;
};

/// Rows on their way through a rule that has not reached a set yet.
struct Stream {
  SetName from;
  SetCounter part = kPriorRows;
  u32 source = kNoIndex;  ///< In a plain region, a slot that stands in for those two.
  u32 source_counter = 0;
  u32 arity = 0;
  std::vector<FusedStep> steps;
  std::vector<Lookup> lookups;       ///< One for each step.
  std::vector<LookupColumn> joined;  ///< Where the variables after the first `arity` come from.
  std::vector<Operand> columns;
  CounterName rows;

  static Stream of(SetName from, SetCounter part, std::size_t arity);
  /// Whether these are still just the rows of that part.
  [[nodiscard]] bool is_unchanged() const;
};

/// Fills in a FusedLoop. Every method throws Obstacle when a table is full.
class LoopBuilder {
 public:
  LoopBuilder(const Schedule& schedule, u32 region);

  [[nodiscard]] bool is_plain() const { return fusion_.loop.is_plain != 0; }
  /// The rows of a slot, in a plain region.
  Stream stream_of(u32 slot);
  Operand constant(u64 value);
  void add_step(Stream& stream, FusedStep step, Lookup lookup = {});
  /// Gives a step its keys: what each of those columns must equal.
  void add_keys(FusedStep& step, const std::map<u32, Operand>& keys);
  /// Returns its position.
  u32 add_test(const FusedTest& test);
  /// A set that `streams` lead into. Returns its number.
  u32 add_set(FusedSet shape, const std::vector<Stream>& streams);
  /// For each op in turn.
  void add_tally(std::vector<CounterName> counters) { tallies_.push_back(std::move(counters)); }
  /// For a loop that relies on how its totals and deltas overlap, which a linear loop's kernel does not check.
  void keep_words() { fusion_.words = true; }

  FusedSet& set(SetName name) { return fusion_.loop.sets[number_of(name)]; }

  Fusion finish();

 private:
  std::span<FusedSet> sets() { return {fusion_.loop.sets, fusion_.loop.set_count}; }
  u32 number_of(SetName name);
  u32 add_counter();
  u32 add_origin(const Origin& origin);
  [[nodiscard]] u32 variables_read(const FusedStep& step) const;
  void list_reads();
  void choose_index(const Stream& stream, std::size_t position, FusedStep& step);
  void write_rule(const Stream& stream, FusedRule& rule);
  void trace_origins();
  u64 origins_of(const Operand& operand, const Stream& stream);
  void write_tallies();

  const Schedule& schedule_;
  Fusion fusion_;
  std::vector<Stream> rules_;
  std::vector<std::vector<CounterName>> tallies_;
  std::map<u32, u32> source_counters_;  ///< By slot.
  u32 step_count_ = 0;
  u32 key_count_ = 0;
  u32 test_count_ = 0;
  u32 counted_steps_ = 0;  ///< A bit for each.
};

}  // namespace ptxtune::resident
