#include "workloads/resident/loop_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace ptxtune::resident {
namespace {

void require_at_most(std::size_t count, std::size_t most, std::string_view what) {
  if (count > most) throw Obstacle(fmt::format("it needs more than {} {}", most, what));
}

u32 variable_bit(const Operand& operand) { return operand.variable == kNoIndex ? 0 : 1U << operand.variable; }

/// Its position in `table`, where it is added unless it is there already.
template <typename T, std::size_t N>
u32 intern(T (&table)[N], u32& count, const T& value, std::string_view what) {
  for (u32 i = 0; i < count; ++i) {
    if (std::memcmp(&table[i], &value, sizeof value) == 0) return i;
  }
  require_at_most(count + 1, N, what);
  table[count] = value;
  return count++;
}

Halves halves_of(u64 value) { return {static_cast<u32>(value), static_cast<u32>(value >> 32U)}; }
u64 whole(const Halves& halves) { return join_halves(halves.low, halves.high); }

/// The one column of the result that `variable` goes to; kNoIndex if there are none or several.
u32 sole_column(const Stream& stream, u32 variable) {
  if (std::ranges::count(stream.columns, variable, &Operand::variable) != 1) return kNoIndex;
  return static_cast<u32>(std::ranges::find(stream.columns, variable, &Operand::variable) - stream.columns.begin());
}

bool is_last_column(const Stream& stream, u32 column) {
  return column != kNoIndex && column + 1 == stream.columns.size();
}

}  // namespace

Stream Stream::of(SetName from, SetCounter part, std::size_t arity) {
  Stream stream{.from = from, .part = part, .arity = static_cast<u32>(arity), .rows = {part, from}};
  for (u32 column = 0; column < arity; ++column) stream.columns.push_back({column});
  return stream;
}

bool Stream::is_unchanged() const {
  u32 next = 0;
  return steps.empty() && columns.size() == arity &&
         std::all_of(columns.begin(), columns.end(),
                     [&next](const Operand& column) { return column.variable == next++; });
}

LoopBuilder::LoopBuilder(const Schedule& schedule, u32 region) : schedule_(schedule) {
  fusion_.loop.region = region;
  fusion_.loop.is_plain = schedule.regions[region].flags == kRecursive ? 0 : 1;
}

u32 LoopBuilder::add_counter() {
  require_at_most(step_count_ + 1, kStepCounters - 1, "joins and filters");
  return ++step_count_;
}

Stream LoopBuilder::stream_of(u32 slot) {
  Stream stream = Stream::of({}, kFreshRows, schedule_.relations[slot].schema.size());
  if (!source_counters_.contains(slot)) source_counters_[slot] = add_counter();
  stream.source = slot;
  stream.source_counter = source_counters_.at(slot);
  stream.rows = {stream.source_counter};
  return stream;
}

Operand LoopBuilder::constant(u64 value) {
  const auto [low, high] = halves_of(value);
  return {kNoIndex, low, high, add_origin({kNoIndex, 0, low, high})};
}

void LoopBuilder::add_keys(FusedStep& step, const std::map<u32, Operand>& keys) {
  require_at_most(key_count_ + keys.size(), kMaxKeys, "key columns");
  step.first_key = key_count_;
  step.key_count = static_cast<u32>(keys.size());
  for (const auto& [column, value] : keys) {
    step.key_columns |= 1U << column;
    fusion_.loop.keys[key_count_++] = value;
  }
}

void LoopBuilder::add_step(Stream& stream, FusedStep step, Lookup lookup) {
  step.counter = add_counter();
  stream.steps.push_back(step);
  stream.lookups.push_back(lookup);
  stream.rows = {step.counter};
  require_at_most(stream.steps.size(), kMaxSteps, "joins and filters in a row");
  require_at_most(stream.arity + stream.joined.size(), kMaxVariables, "columns along one chain of joins");
}

u32 LoopBuilder::add_origin(const Origin& origin) {
  return intern(fusion_.loop.origins, fusion_.loop.origin_count, origin, "columns and constants to take values from");
}

u32 LoopBuilder::add_test(const FusedTest& test) {
  require_at_most(test_count_ + 1, kMaxTests, "comparisons");
  fusion_.loop.tests[test_count_] = test;
  if (test.relop > static_cast<u32>(Relop::kNotEqual)) fusion_.loop.needs_order = 1;
  return test_count_++;
}

u32 LoopBuilder::add_set(FusedSet shape, const std::vector<Stream>& streams) {
  require_at_most(sets().size() + 1, kMaxSets, "sets of rows");
  require_at_most(rules_.size() + streams.size(), kMaxRules, "rules");
  shape.first_rule = static_cast<u32>(rules_.size());
  shape.rule_count = static_cast<u32>(streams.size());
  rules_.insert(rules_.end(), streams.begin(), streams.end());
  if (!is_plain() && shape.total != kNoIndex &&
      (shape.delta == kNoIndex || shape.merged == 0 || shape.seed != kNoIndex))
    keep_words();
  fusion_.loop.sets[fusion_.loop.set_count] = shape;
  return fusion_.loop.set_count++;
}

u32 LoopBuilder::number_of(SetName name) {
  if (name.slot == kNoIndex) return name.number;
  for (u32 number = 0; number < sets().size(); ++number) {
    if (sets()[number].total == name.slot || sets()[number].seed == name.slot) return number;
  }
  throw Obstacle("the result of a union does not lead to a diff");
}

void LoopBuilder::choose_index(const Stream& stream, std::size_t position, FusedStep& step) {
  FusedLoop& loop = fusion_.loop;
  const Lookup& lookup = stream.lookups[position];
  const bool has_one_key = step.key_count == 1;
  const auto key = static_cast<u32>(std::countr_zero(step.key_columns));
  if (!lookup.grows) {
    const FusedIndex index{lookup.slot, step.key_columns, has_one_key ? add_origin({lookup.slot, key}) : 0};
    step.index = intern(loop.indexes, loop.index_count, index, "indexes");
    return;
  }
  keep_words();
  if (!has_one_key) {
    // Each entry must be tested against the keys, which only a join does.
    step.kind = kGrowingJoinStep;
    step.live |= variables_read(step);
  }
  const Schema& schema = schedule_.relations[lookup.slot].schema;
  const bool is_pair = has_one_key && schema.size() == 2 && std::ranges::count(schema, ColumnType::kU64) == 0;
  GrowingIndexShape shape{number_of({lookup.slot}), step.key_columns, is_pair ? kOneValue : kWholeKey};
  const u32 column = sole_column(stream, step.first);
  if (is_pair && step.kind == kGrowingJoinStep && position + 1 == stream.steps.size() && column != kNoIndex) {
    step.kind = kCombineStep;
    step.column = column;
    if (key == 0 && is_last_column(stream, column)) shape.form = kWord;
  }
  step.index = intern(loop.growing, loop.growing_count, shape, "indexes that grow");
}

u32 LoopBuilder::variables_read(const FusedStep& step) const {
  u32 read = 0;
  for (const Operand& key : std::span(fusion_.loop.keys).subspan(step.first_key, step.key_count))
    read |= variable_bit(key);
  if (step.kind != kFilterStep) return read;
  for (const FusedTest& test : std::span(fusion_.loop.tests).subspan(step.first, step.count))
    read |= variable_bit(test.left) | variable_bit(test.right);
  return read;
}

void LoopBuilder::write_rule(const Stream& stream, FusedRule& rule) {
  rule.from = number_of(stream.from);
  rule.part = stream.part;
  rule.source = stream.source;
  rule.source_counter = stream.source_counter;
  rule.arity = stream.arity;
  if (stream.source != kNoIndex) counted_steps_ |= 1U << stream.source_counter;
  if (stream.part != kPriorRows && stream.part != kFreshRows) keep_words();
  std::copy(stream.columns.begin(), stream.columns.end(), rule.columns);
  u32 in_result = 0;
  for (const Operand& column : stream.columns) in_result |= variable_bit(column);
  u32 in_steps = 0;
  for (std::size_t i = stream.steps.size(); i-- > 0;) {
    FusedStep& step = rule.steps[i] = stream.steps[i];
    step.live = in_result | in_steps;
    in_steps |= variables_read(step);
    if (step.kind != kFilterStep) choose_index(stream, i, step);
    // Rules that branch from one op each repeat it, and only one may count its rows.
    const u32 bit = 1U << step.counter;
    if ((counted_steps_ & bit) != 0) step.counter = 0;
    counted_steps_ |= bit;
  }
  if (const u32 last = stream.arity - 1; stream.arity > 0 && (in_steps & variable_bit({last})) == 0)
    rule.carries_words = is_last_column(stream, sole_column(stream, last)) ? 1 : 0;
  fusion_.depth = std::max(fusion_.depth, static_cast<u32>(stream.steps.size()));
  fusion_.variables = std::max(fusion_.variables, static_cast<u32>(stream.arity + stream.joined.size()));
}

u64 LoopBuilder::origins_of(const Operand& operand, const Stream& stream) {
  if (operand.variable == kNoIndex) return u64{1} << operand.origin;
  const bool is_first = operand.variable < stream.arity;
  if (is_first && stream.source == kNoIndex) return whole(set(stream.from).origins[operand.variable]);
  const auto [in, column] =
      is_first ? LookupColumn{{stream.source}, operand.variable} : stream.joined[operand.variable - stream.arity];
  return in.grows ? whole(set({in.slot}).origins[column]) : u64{1} << add_origin({in.slot, column});
}

/// No op makes new values, so a column's range is that of the columns and constants that can flow into it.
void LoopBuilder::trace_origins() {
  for (bool changed = true; changed;) {
    changed = false;
    for (FusedSet& shape : sets()) {
      for (u32 column = 0; column < shape.arity; ++column) {
        u64 origins = whole(shape.origins[column]);
        for (const u32 slot : {shape.total, shape.delta, shape.seed})
          origins |= slot == kNoIndex || is_plain() ? 0 : u64{1} << add_origin({slot, column});
        for (const Stream& rule : std::span(rules_).subspan(shape.first_rule, shape.rule_count))
          origins |= origins_of(rule.columns[column], rule);
        changed = changed || origins != whole(shape.origins[column]);
        shape.origins[column] = halves_of(origins);
      }
    }
  }
}

void LoopBuilder::list_reads() {
  FusedLoop& loop = fusion_.loop;
  const auto add = [&loop](u32 slot) {
    if (slot != kNoIndex) intern(loop.reads, loop.read_count, slot, "relations");
  };
  for (const FusedIndex& index : std::span(loop.indexes, loop.index_count)) add(index.slot);
  for (const Stream& rule : rules_) add(rule.source);
  for (const FusedSet& shape : is_plain() ? std::span<FusedSet>{} : sets()) {
    for (const u32 slot : {shape.total, shape.delta, shape.seed}) add(slot);
  }
}

void LoopBuilder::write_tallies() {
  require_at_most(tallies_.size(), kMaxFusedOps, "ops");
  const std::span<const Op> ops = schedule_.ops_in(schedule_.regions[fusion_.loop.region]);
  for (std::size_t i = 0; i < ops.size(); ++i) {
    require_at_most(tallies_[i].size(), kMaxUnited, "rules for one relation");
    u64 packed = 0;
    for (const auto& [counter, of] : tallies_[i])
      packed = packed << 8U | (of ? set_counter(number_of(*of), counter) : counter);
    Tally& tally = fusion_.loop.tallies[i] = {halves_of(packed).low, halves_of(packed).high};
    if (!writes_output(ops[i])) continue;
    if (schedule_.relations[ops[i].out].capacity) {
      fusion_.loop.counts_matter = 1;
    } else if (std::ranges::count(sets(), ops[i].out, &FusedSet::total) == 0) {
      tally.unbounded = 1;
    }
  }
}

Fusion LoopBuilder::finish() {
  for (std::size_t i = 0; i < rules_.size(); ++i) write_rule(rules_[i], fusion_.loop.rules[i]);
  // A set that is emptied each pass relies on a later one's barrier.
  if (static_cast<u32>(std::popcount(counted_steps_)) != step_count_ || sets().empty() ||
      sets().back().total == kNoIndex) {
    throw Obstacle("the result of a join, filter or union does not lead to a diff");
  }
  if (is_plain() && fusion_.words) throw Obstacle("it looks rows up in one of its own results");
  trace_origins();
  list_reads();
  write_tallies();
  return fusion_;
}

}  // namespace ptxtune::resident
