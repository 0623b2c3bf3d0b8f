#include "workloads/resident/numbering.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "workloads/resident/distinct.hpp"

namespace ptxtune::resident {
namespace {

/// A slot, and one of its columns.
using SlotColumn = std::pair<u32, u32>;
using SourceColumns = std::set<SlotColumn>;
/// For each column of a slot, those of the sources that its values can come from.
using Provenance = std::vector<SourceColumns>;

Provenance provenance_of(const Schedule& schedule, const Op& op, const std::vector<Provenance>& slots) {
  Provenance result;
  if (op.kind == OpKind::kUnit) return result;
  if (op.kind == OpKind::kProject) {
    for (const Expression& term : schedule.expressions_of(op))
      result.push_back(term.kind == TermKind::kColumn ? slots[op.in0][term.column] : SourceColumns{});
    return result;
  }
  result = slots[op.in0];
  const Provenance& other = slots[op.in1];
  if (op.kind == OpKind::kJoin) result.insert(result.end(), other.begin(), other.end());
  for (std::size_t i = 0; op.kind == OpKind::kUnion && i < result.size(); ++i)
    result[i].insert(other[i].begin(), other[i].end());
  return result;
}

std::vector<Provenance> trace_provenance(const Schedule& schedule) {
  std::vector<Provenance> slots;
  for (const Relation& relation : schedule.relations) {
    const auto slot = static_cast<u32>(slots.size());
    Provenance& provenance = slots.emplace_back(relation.schema.size());
    for (u32 column = 0; relation.flags == kSource && column < provenance.size(); ++column)
      provenance[column] = {{slot, column}};
  }
  for (std::vector<Provenance> before; before != slots;) {
    before = slots;
    for (const Op& op : schedule.ops) {
      if (!writes_output(op)) continue;
      Provenance result = provenance_of(schedule, op, slots);
      for (std::size_t i = 0; schedule.relations[op.out].flags == kPermanent && i < result.size(); ++i)
        result[i].merge(slots[op.out][i]);
      slots[op.out] = std::move(result);
    }
  }
  return slots;
}

/// The values of a schedule's sources.
class SourceValues {
 public:
  explicit SourceValues(const Schedule& schedule) : schedule_(schedule) {
    std::size_t cells = 0;
    for (const Relation& relation : schedule.relations) cells += relation.rows.cells.size();
    DistinctValues distinct(cells);
    stride_ = cells / kSampledCells + 1;
    for (u32 slot = 0; slot < schedule.relations.size(); ++slot) {
      const Rows& rows = schedule.relations[slot].rows;
      for (u32 column = 0; rows.count > 0 && column < rows.arity; ++column) {
        Range& range = ranges_[{slot, column}];
        for (std::size_t row = 0; row < rows.count; ++row) {
          const u64 value = rows[row][column];
          range.add({value, value});
          distinct.add(value);
          if (row % stride_ == 0) sample_.push_back(value);
        }
      }
    }
    count_ = static_cast<u64>(distinct.count());
    std::ranges::sort(sample_);
  }

  [[nodiscard]] u64 count() const { return count_; }

  [[nodiscard]] u64 span_of(const SourceColumns& columns) const {
    Range all;
    for (const SlotColumn& column : columns) {
      if (ranges_.contains(column)) all.add(ranges_.at(column));
    }
    return all.low < all.high ? all.high - all.low : 0;
  }

  /// Whether the values of a row mostly lie as far apart as any two do.
  [[nodiscard]] bool is_scattered() const {
    // Among random pairs, one in 32 is near. In a compiler's numbering of a program, one in 6 is, or more.
    constexpr std::ptrdiff_t kNearShare = 64;
    constexpr std::ptrdiff_t kFarForEachNear = 8;
    const auto rank = [this](u64 value) { return std::ranges::lower_bound(sample_, value) - sample_.begin(); };
    std::ptrdiff_t far_less_near = 0;
    for (const Relation& relation : schedule_.relations) {
      const Rows& rows = relation.rows;
      for (std::size_t row = 0; rows.arity > 1 && row < rows.count; row += stride_) {
        const std::ptrdiff_t distance = std::abs(rank(rows[row].back()) - rank(rows[row][rows.arity - 2]));
        far_less_near += distance * kNearShare > std::ssize(sample_) ? 1 : -kFarForEachNear;
      }
    }
    return far_less_near > 0;
  }

 private:
  static constexpr std::size_t kSampledCells = 8192;

  struct Range {
    u64 low = ~0ULL, high = 0;
    void add(const Range& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  };

  const Schedule& schedule_;
  u64 count_ = 0;
  std::size_t stride_ = 1;
  std::vector<u64> sample_;  ///< The cells of every so many rows, sorted.
  std::map<SlotColumn, Range> ranges_;
};

/// With fewer values, a bit set is too small for their order to matter.
constexpr u64 kFewValues = 4096;
/// How many times more room than its values need a column may span.
constexpr u64 kToleratedSpread = 8;

Numbering choose_numbering(const Fusion& fusion, const std::vector<Provenance>& slots, const SourceValues& values) {
  const FusedLoop& loop = fusion.loop;
  bool is_sparse = false;
  bool is_wide = false;
  for (const FusedSet& set : std::span(loop.sets, loop.set_count)) {
    if (set.total == kNoIndex) continue;
    u64 bits = 0;
    for (const SourceColumns& column : slots[set.total]) {
      const u64 span = values.span_of(column);
      bits += std::bit_width(span);
      is_sparse = is_sparse || span > kToleratedSpread * values.count() + kFewValues;
    }
    is_wide = is_wide || bits > 64;
  }
  // One pass costs no more than renumbering, so that pays only where its rows would not fit a key.
  if (loop.is_plain != 0) return is_wide && is_sparse ? Numbering::kSorted : Numbering::kGiven;
  if (fusion.words && loop.needs_order == 0 && values.count() > kFewValues && values.is_scattered())
    return Numbering::kRelated;
  return is_sparse ? Numbering::kSorted : Numbering::kGiven;
}

}  // namespace

Numberings choose_numberings(const Schedule& schedule, const std::vector<LoopAnalysis>& loops) {
  Numberings numberings;
  if (!fuses_any(loops)) return numberings;
  const std::vector<Provenance> slots = trace_provenance(schedule);
  const SourceValues values(schedule);
  for (const LoopAnalysis& loop : loops) {
    const Numbering chosen = loop.fusion ? choose_numbering(*loop.fusion, slots, values) : Numbering::kGiven;
    if (chosen != Numbering::kGiven) numberings[loop.region] = chosen;
  }
  return numberings;
}

}  // namespace ptxtune::resident
