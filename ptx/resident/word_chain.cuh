#pragma once

#include "steps.cuh"
#include "word_sink.cuh"

namespace ptxtune::resident {

/// A rule of a loop that keeps words. As in chain.cuh a warp takes 32 rows through it together, but each may stand for
/// up to 32: its `mask` then holds the values of the variable that ends as the result's last column.
class WordChain {
 public:
  __device__ __forceinline__ WordChain(const FusedLoop& loop, u32 set, u32 turn, u32 pass, u64* round, u32& held)
      : loop_(loop),
        set_(set),
        turn_(turn),
        rule_(loop.rules[loop.sets[set].first_rule + turn]),
        pass_(pass),
        round_(round),
        held_(held) {}

  __device__ __forceinline__ void run() {
    const WordSet& from = sets[rule_.from];
    Deal deal(from.range(rule_.part), turn_, loop_.sets[set_].rule_count);
    if (!deal.goes_on()) return;
    const bool carries = rule_.carries_words != 0;
#pragma unroll 1
    do {
      const u64 word = deal.has_word() ? from.keys()[deal.position()] : 0;
      const u32 mask = deal.has_word() ? from.mask_at(deal.position()) : 0;
      const Spread rows = carries ? Spread() : Spread(__popc(mask));
#pragma unroll 1
      for (u32 base = 0; base < (carries ? 1 : rows.total()); base += 32) {
        const Spread::Item item = carries ? Spread::Item{} : rows.item(base);
        const u64 key = carries ? word : key_of_row(word, mask, item);
        Row row;
        FOR_TABLE (u32 column = 0; column < rule_.arity; ++column)
          row.variables[column] = from.packing.cell(column, key);
        follow<0>(row, carries ? mask : item.exists);
      }
      deal.next();
    } while (deal.goes_on() && !LogWriter(sets[set_], round_).is_futile());
#pragma unroll
    for (u32 depth = 0; depth < kDepth; ++depth) {
      const u32 counter = rule_.steps[depth].counter;
      if (counter == 0) continue;
      const u64 count = warp_inclusive_sum(counts_[depth]);
      if (lane() == 31 && count != 0) atomicAdd(block_counts + counter, count);
    }
  }

 private:
  /// Runs of up to this many entries are shared out within the warp, and longer ones over the grid.
  static constexpr u32 kShortRun = SHORT_RUN;

  /// Fields are added, so that a key stays right when a value is added to it later.
  __device__ __forceinline__ u64 result_of(const Row& row) const {
    u64 key = 0;
    FOR_TABLE (u32 column = 0; column < loop_.sets[set_].arity; ++column)
      key += sets[set_].packing.field(column, row[rule_.columns[column]]);
    return key;
  }

  /// A lane without a row has no bit in its mask.
  template <u32 kStep>
  __device__ __forceinline__ void follow(const Row& row, u32 mask) {
    if constexpr (kStep == kDepth) {
      held_ = put_word(set_, round_, held_, result_of(row), mask);
    } else {
      const FusedStep& step = rule_.steps[kStep];
      const bool grows = step.kind >= kGrowingSemiJoinStep;
      const bool joins = step.kind == kJoinStep || step.kind >= kGrowingJoinStep;
      GrowingIndex::Matches found{};
      if (mask != 0 && grows) {
        found = growing[step.index].find(growing[step.index].run_key(StepKey{loop_, step, row}), step.part, pass_);
      } else if (mask != 0 && step.kind >= kSemiJoinStep) {
        const JoinIndex::Run run = find_in_invariant(loop_, step, row);
        found = {0, run.begin, run.end, run.end - run.begin};
      }
      if (step.kind >= kSemiJoinStep && (found.begin == found.end) != (step.negated != 0)) mask = 0;
      if (step.kind == kFilterStep && mask != 0 && !passes(loop_, step, row)) mask = 0;
      const bool tests_entries = grows && is_wide(step.key_count);
      if (!tests_entries) counts_[kStep] += u64{joins ? found.rows : 1} * __popc(mask);
      if (step.kind == kCombineStep) pass_on_long_runs(step, row, mask, found);
      const Spread matches = joins ? Spread(found.end - found.begin) : Spread();
      const u32 total = joins ? matches.total() : __any_sync(kAllLanes, mask != 0) ? 1 : 0;
      Row joined;
#pragma unroll 1
      for (u32 base = 0; base < total; base += 32) {
        u32 bits = mask;
        if (joins) {
          const Spread::Item match = matches.item(base);
          bits =
              __shfl_sync(kAllLanes, mask, match.owner) *
              (grows ? take_entry(step, row, found, match, joined) : take_match(step, row, found.begin, match, joined));
        }
        if (tests_entries) counts_[kStep] += __popc(bits);
        follow<kStep + 1>(joins ? joined : row, bits);
      }
    }
  }

  /// Leaves `found` empty where it has.
  __device__ __forceinline__ void pass_on_long_runs(const FusedStep& step, Row row, u32 mask,
                                                    GrowingIndex::Matches& found) {
    const bool is_long = found.end - found.begin > kShortRun;
    if (!__any_sync(kAllLanes, is_long)) return;
    row.variables[step.first] = 0;
    held_ = put_runs(set_, round_, held_,
                     {result_of(row), mask, found.run, found.begin, is_long ? found.end : found.begin, step.index,
                      sets[set_].packing.shift[step.column]});
    if (is_long) found.end = found.begin;
  }

  /// As take_match(), from a growing index. Returns the entry's bits.
  __device__ __forceinline__ u32 take_entry(const FusedStep& step, const Row& row, const GrowingIndex::Matches& found,
                                            const Spread::Item& match, Row& joined) const {
    const u32 run = __shfl_sync(kAllLanes, found.run, match.owner);
    const u32 rank = __shfl_sync(kAllLanes, found.begin, match.owner) + match.rank;
    take_row(step, row, match, joined);
    const GrowingIndex& index = growing[step.index];
    const u64 entry = match.exists ? index.entry(run, rank) : 0;
    const bool is_key = index.shape.form == kWholeKey;
    const Packing& packing = sets[index.shape.set].packing;
    u32 columns = ~step.key_columns;
    FOR_TABLE (u32 i = 0; i < step.count; ++i, columns &= columns - 1)
      joined.variables[step.first + i] = is_key ? packing.cell(__ffs(columns) - 1, entry) : static_cast<u32>(entry);
    bool matches = match.exists;
    columns = step.key_columns;
    FOR_TABLE (u32 i = 0; is_wide(step.key_count) && i < step.key_count; ++i, columns &= columns - 1)
      matches &= packing.cell(__ffs(columns) - 1, entry) == joined[loop_.keys[step.first_key + i]];
    return is_key ? matches : static_cast<u32>(entry >> 32);
  }

  const FusedLoop& loop_;
  u32 set_, turn_;
  const FusedRule& rule_;
  u32 pass_;
  u64* round_;
  u32& held_;
  u64 counts_[kDepth + 1] = {};
};

}  // namespace ptxtune::resident
