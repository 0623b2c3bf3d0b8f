#include "workloads/resident/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "workloads/resident/accumulated.hpp"
#include "workloads/resident/loop_builder.hpp"

namespace ptxtune::resident {
namespace {

/// The parts of an accumulated relation as bits, so that uniting and subtracting them is plain arithmetic.
enum Ages : u32 { kOlder = 1, kPrior = 2, kFresh = 4, kBefore = kOlder | kPrior, kAfter = kBefore | kFresh };

/// The mixtures of ages that a kernel can read.
const std::map<u32, SetCounter>& parts_by_ages() {
  static const std::map<u32, SetCounter> parts = {
      {kOlder, kOlderRows}, {kPrior, kPriorRows}, {kFresh, kFreshRows}, {kBefore, kRowsBefore}, {kAfter, kRowsAfter}};
  return parts;
}

/// What a slot holds at some point of a pass.
struct Meaning {
  enum class Kind {
    kInvariant,  ///< `slot`, which the loop never writes.
    kPart,       ///< Some `ages` of the accumulated relation whose total is `slot`.
    kStreams,    ///< The rows of `streams` together, and those of the invariant `slot` if there is one.
  };
  Kind kind = Kind::kInvariant;
  u32 slot = kNoIndex;
  u32 ages = 0;
  u32 id = 0;  ///< Equal ones mean the same rows, but for duplicates.
  std::vector<Stream> streams;
  bool distinct = false;  ///< A union has removed duplicates, which matters only if more than a diff reads them.

  [[nodiscard]] bool is_part(u32 wanted) const { return kind == Kind::kPart && ages == wanted; }
  [[nodiscard]] bool has_older() const { return (ages & kOlder) != 0; }
  [[nodiscard]] bool is_part_like(const Meaning& other) const {
    return kind == Kind::kPart && other.kind == Kind::kPart && slot == other.slot;
  }
};
using Kind = Meaning::Kind;

/// Runs one pass of a loop, or a plain region, on meanings instead of rows.
class LoopAnalyser {
 public:
  LoopAnalyser(const Schedule& schedule, u32 region)
      : schedule_(schedule), ops_(schedule.ops_in(schedule.regions[region])), builder_(schedule, region) {
    if (!builder_.is_plain()) totals_ = guess_accumulated(schedule, ops_);
    for (u32 slot = 0; slot < schedule.relations.size(); ++slot)
      meanings_.push_back({.kind = Kind::kInvariant, .slot = slot, .id = ++last_id_});
    for (const auto& [total, kept] : totals_) {
      meanings_[total] = part_of(total, kept.merged ? kBefore : kOlder);
      if (kept.delta != kNoIndex) meanings_[kept.delta] = part_of(total, kPrior);
    }
  }

  Fusion run() {
    for (const Op& op : ops_) {
      try {
        follow(op);
      } catch (const Obstacle& obstacle) {
        throw Obstacle(fmt::format("op {} ({}): {}", op.op_id, schedule_.labels[&op - schedule_.ops.data()].text,
                                   obstacle.what()));
      }
    }
    match_carried_slots();
    Fusion fusion = builder_.finish();
    const HostTables tables(schedule_);
    for (const Op& op : ops_) {
      fusion.fingerprint = fingerprint(fusion.fingerprint, tables.header(), op);
      for (const u32 slot : {op.out, op.in0, op.in1}) {
        const Schema& schema = schedule_.relations[slot].schema;
        fusion.wide =
            fusion.wide || (writes_output(op) && std::count(schema.begin(), schema.end(), ColumnType::kU64) > 0);
      }
    }
    return fusion;
  }

 private:
  [[nodiscard]] std::size_t arity(u32 slot) const { return schedule_.relations[slot].schema.size(); }
  Meaning part_of(u32 total, u32 ages) { return {Kind::kPart, total, ages, ++last_id_}; }

  /// In a loop, only a relation that it does not change can be a seed. A plain region reads such as it does any rows.
  [[nodiscard]] u32 seed_of(const Meaning& meaning) const {
    return meaning.kind == Kind::kPart || builder_.is_plain() ? kNoIndex : meaning.slot;
  }

  Operand operand_of(const Stream& stream, TermKind kind, u32 column, u64 constant) {
    return kind == TermKind::kColumn ? stream.columns[column] : builder_.constant(constant);
  }

  Meaning rows_of(Stream stream) {
    for (const auto& [ages, part] : parts_by_ages()) {
      if (stream.is_unchanged() && stream.from.slot != kNoIndex && stream.part == part)
        return part_of(stream.from.slot, ages);
    }
    return {.kind = Kind::kStreams, .id = ++last_id_, .streams = {std::move(stream)}};
  }

  void follow(const Op& op) {
    if (op.kind == OpKind::kUnit || op.kind == OpKind::kTestStatus)
      throw Obstacle("it does not depend on the new rows");
    if (op.kind == OpKind::kTrace) return tally(op.flags == kGuarded ? meanings_[op.in0] : Meaning{});
    if (op.kind != OpKind::kScan) {
      const bool lasts = builder_.is_plain() && schedule_.relations[op.out].flags == kPermanent;
      meanings_[op.out] = lasts ? keep(op) : result_of(op);
    }
    tally(meanings_[op.out]);
    if ((op.flags & kNovelty) == 0) return;
    if (!meanings_[op.out].is_part(kFresh)) throw Obstacle("novelty is marked on other rows than a diff's");
    builder_.set({meanings_[op.out].slot}).novel = 1;
  }

  void tally(const Meaning& meaning) {
    std::vector<CounterName> counters;
    if (meaning.kind == Kind::kStreams && meaning.slot != kNoIndex)
      counters.push_back({kSeedRows, SetName{meaning.slot}});
    if (meaning.kind != Kind::kInvariant) {
      for (const Stream& stream : streams_of(meaning)) counters.push_back(stream.rows);
    }
    builder_.add_tally(std::move(counters));
  }

  Meaning result_of(const Op& op) {
    if (schedule_.is_copy(op) && meanings_[op.in0].kind != Kind::kInvariant) return meanings_[op.in0];
    if (op.kind == OpKind::kProject) return rows_of(project(op));
    if (op.kind == OpKind::kFilter) return rows_of(filter(op));
    if (op.kind == OpKind::kUnion) return unite(meanings_[op.in0], meanings_[op.in1]);
    return op.kind == OpKind::kDiff ? subtract(meanings_[op.in0], meanings_[op.in1]) : rows_of(join(op));
  }

  /// What a plain region leaves is a set.
  Meaning keep(const Op& op) {
    if (op.kind != OpKind::kUnion || meanings_[op.out].kind != Kind::kInvariant)
      throw Obstacle("a fused region writes each declared relation once, with a union");
    builder_.add_set({.arity = static_cast<u32>(arity(op.out)), .total = op.out, .delta = kNoIndex, .seed = kNoIndex},
                     streams_of(result_of(op)));
    return part_of(op.out, kFresh);
  }

  std::vector<Stream> streams_of(const Meaning& meaning) {
    if (meaning.kind == Kind::kInvariant && builder_.is_plain()) return {builder_.stream_of(meaning.slot)};
    if (meaning.kind != Kind::kPart) return meaning.streams;
    return {Stream::of({meaning.slot}, parts_by_ages().at(meaning.ages), arity(meaning.slot))};
  }

  /// Rows that a union made distinct pass through a set of their own first.
  Stream stream_in(u32 slot) {
    Meaning& meaning = meanings_[slot];
    if (seed_of(meaning) != kNoIndex) throw Obstacle("it does not depend on the new rows; do it before the loop");
    if (meaning.distinct) {
      const FusedSet passing{
          .arity = static_cast<u32>(arity(slot)), .total = kNoIndex, .delta = kNoIndex, .seed = kNoIndex};
      meaning.streams = {Stream::of({.number = builder_.add_set(passing, meaning.streams)}, kFreshRows, passing.arity)};
      meaning.distinct = false;
    }
    return streams_of(meaning).front();
  }

  Stream project(const Op& op) {
    Stream stream = stream_in(op.in0);
    std::vector<Operand> columns;
    for (const Expression& term : schedule_.expressions_of(op)) {
      columns.push_back(operand_of(stream, term.kind, term.column,
                                   term.width == 4 ? static_cast<u32>(term.constant) : term.constant));
    }
    stream.columns = std::move(columns);
    return stream;
  }

  Stream filter(const Op& op) {
    Stream stream = stream_in(op.in0);
    FusedStep step{.kind = kFilterStep};
    for (const Comparison& test : schedule_.comparisons_of(op)) {
      const u32 position = builder_.add_test(
          {operand_of(stream, test.left_kind, test.left_column, test.left_constant),
           operand_of(stream, test.right_kind, test.right_column, test.right_constant), static_cast<u32>(test.op)});
      if (step.count++ == 0) step.first = position;
    }
    builder_.add_step(stream, step);
    return stream;
  }

  /// The side of a join that ranks higher is the one that rows are looked up in.
  static int lookup_rank(const Meaning& side) {
    if (side.kind == Kind::kInvariant) return 3;
    if (side.kind == Kind::kStreams) return 0;
    return side.has_older() ? 2 : 1;
  }

  /// What the looked-up side's columns must equal.
  [[nodiscard]] std::map<u32, Operand> keys_for(const Op& op, const Stream& stream, bool swapped) const {
    std::map<u32, Operand> keys;
    for (const auto [left, right] : schedule_.keys_of(op)) {
      if (!keys.emplace(swapped ? left : right, stream.columns[swapped ? right : left]).second)
        throw Obstacle("it looks rows up by one column twice; make one of those keys a filter");
    }
    return keys;
  }

  Stream join(const Op& op) {
    const bool joins = op.kind == OpKind::kJoin;
    const bool swapped = joins && lookup_rank(meanings_[op.in0]) > lookup_rank(meanings_[op.in1]);
    const Meaning other = meanings_[swapped ? op.in0 : op.in1];
    if (other.kind == Kind::kStreams)
      throw Obstacle("it looks rows up in an intermediate; only accumulated relations and their new rows have indexes");
    const Lookup lookup{other.slot, other.kind == Kind::kPart};
    Stream stream = stream_in(swapped ? op.in1 : op.in0);
    FusedStep step{.kind = joins ? kJoinStep : kSemiJoinStep,
                   .negated = (op.flags & kNegated) != 0 ? 1U : 0U,
                   .first = static_cast<u32>(stream.arity + stream.joined.size())};
    if (lookup.grows) {
      if (step.negated != 0) throw Obstacle("it negates a relation that the loop adds to");
      step.kind = joins ? kGrowingJoinStep : kGrowingSemiJoinStep;
      step.part = parts_by_ages().at(other.ages);
    }
    const std::map<u32, Operand> keys = keys_for(op, stream, swapped);
    builder_.add_keys(step, keys);
    std::vector<Operand> matched;
    for (u32 column = 0; joins && column < arity(other.slot); ++column) {
      matched.push_back(keys.contains(column) ? keys.at(column) : Operand{step.first + step.count++});
      if (!keys.contains(column)) stream.joined.push_back({lookup, column});
    }
    stream.columns.insert(swapped ? stream.columns.begin() : stream.columns.end(), matched.begin(), matched.end());
    builder_.add_step(stream, step, lookup);
    return stream;
  }

  /// Whether `added` is the result of the diff that subtracted `total`, or what went into that.
  [[nodiscard]] bool completes(const Meaning& total, const Meaning& added) const {
    const auto input = diff_inputs_.find(total.slot);
    if (!total.is_part(kBefore) || input == diff_inputs_.end()) return false;
    return added.id == input->second || (added.is_part_like(total) && added.ages == kFresh);
  }

  Meaning unite(const Meaning& left, const Meaning& right) {
    if (completes(left, right)) return part_of(left.slot, kAfter);
    if (completes(right, left)) return part_of(right.slot, kAfter);
    if (left.is_part(kFresh) && left.id == right.id) return left;
    const u32 ages = left.ages | right.ages;
    if (left.is_part_like(right) && (ages & kOlder) != 0 && parts_by_ages().contains(ages)) {
      builder_.keep_words();
      return part_of(left.slot, ages);
    }
    Meaning united{Kind::kStreams, seed_of(left), 0, left.id, streams_of(left), true};
    if (left.id != right.id) {
      if (seed_of(left) != kNoIndex && seed_of(right) != kNoIndex)
        throw Obstacle("it unites two relations that the loop does not change; do it before the loop");
      united.slot = std::min(seed_of(left), seed_of(right));
      united.id = ++last_id_;
      for (Stream& stream : streams_of(right)) united.streams.push_back(std::move(stream));
    }
    if (united.streams.size() > kMaxUnited) throw Obstacle("it unites too many rules");
    return united;
  }

  Meaning subtract(const Meaning& left, const Meaning& right) {
    if (right.is_part(kBefore) && !diff_inputs_.contains(right.slot)) {
      const Accumulated& kept = totals_.at(right.slot);
      builder_.add_set({.arity = static_cast<u32>(arity(right.slot)),
                        .total = right.slot,
                        .delta = kept.delta,
                        .seed = seed_of(left),
                        .merged = kept.merged ? 1U : 0U},
                       streams_of(left));
      diff_inputs_[right.slot] = left.id;
      return part_of(right.slot, kFresh);
    }
    const u32 ages = left.ages & ~right.ages;
    if (!left.is_part_like(right) || !parts_by_ages().contains(ages)) {
      throw Obstacle(
          "a fused diff subtracts an accumulated relation, once a pass and before it grows, or takes a relation's new "
          "rows out of it");
    }
    builder_.keep_words();
    return part_of(left.slot, ages);
  }

  /// Each slot that a pass leaves to the next must be a set's total, or the one holder of its new rows.
  void match_carried_slots() {
    for (const auto& [total, kept] : totals_) {
      const auto require_part = [&, set = total](u32 slot, u32 ages) {
        if (!diff_inputs_.contains(set) || !meanings_[slot].is_part(ages) || meanings_[slot].slot != set)
          refuse_carried(schedule_.relations[slot]);
      };
      require_part(total, kept.merged ? kAfter : kBefore);
      if (kept.delta == kNoIndex) continue;
      require_part(kept.delta, kFresh);
      if (builder_.set({total}).novel == 0) {
        throw Obstacle(
            fmt::format("the new rows of '{}' are kept, but not marked novelty", schedule_.relations[total].name));
      }
    }
  }

  const Schedule& schedule_;
  std::span<const Op> ops_;
  LoopBuilder builder_;
  std::map<u32, Accumulated> totals_;
  std::vector<Meaning> meanings_;
  std::map<u32, u32> diff_inputs_;  ///< By the total's slot: the id of what its diff took.
  u32 last_id_ = 0;
};

}  // namespace

std::vector<LoopAnalysis> analyse_loops(const Schedule& schedule) {
  std::vector<LoopAnalysis> loops;
  for (u32 region = 0; region < schedule.regions.size(); ++region) {
    const bool is_loop = schedule.regions[region].flags == kRecursive;
    if (!is_loop && std::ranges::none_of(schedule.ops_in(schedule.regions[region]), has_keys)) continue;
    try {
      loops.push_back({region, LoopAnalyser(schedule, region).run()});
    } catch (const Obstacle& obstacle) {
      if (is_loop) loops.push_back({region, std::nullopt, obstacle.what()});
    }
  }
  return loops;
}

bool fuses_any(const std::vector<LoopAnalysis>& loops) {
  return std::ranges::any_of(loops, [](const LoopAnalysis& loop) { return loop.fusion.has_value(); });
}

}  // namespace ptxtune::resident
