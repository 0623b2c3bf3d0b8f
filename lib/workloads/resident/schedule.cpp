#include "workloads/resident/schedule.hpp"

#include <fmt/ranges.h>

#include "ptx/resident/rules.hpp"

namespace ptxtune::resident {
namespace {

template <typename T>
Address host_address(const std::vector<T>& table) {
  return reinterpret_cast<Address>(table.data());
}

}  // namespace

u32 width_of(ColumnType type) { return type == ColumnType::kU64 ? 8 : 4; }

std::string_view name_of(ColumnType type) {
  return type == ColumnType::kSymbol ? "symbol" : type == ColumnType::kU32 ? "u32" : "u64";
}

std::string schema_text(const Schema& schema) {
  std::vector<std::string_view> names;
  names.reserve(schema.size());
  for (const ColumnType type : schema) names.push_back(name_of(type));
  return fmt::format("({})", fmt::join(names, ", "));
}

u32 schema_tag(const Schema& schema) {
  u32 tag = 2166136261U;
  const auto add = [&tag](u32 value) { tag = (tag ^ value) * 16777619U; };
  add(static_cast<u32>(schema.size()));
  for (const ColumnType type : schema) add(static_cast<u32>(type));
  return tag;
}

std::span<const Op> Schedule::ops_in(const Region& region) const {
  const OpRange range = ops_of({.waves = host_address(waves)}, region);
  return std::span(ops).subspan(range.begin, range.end - range.begin);
}

std::span<const Comparison> Schedule::comparisons_of(const Op& op) const {
  return std::span(comparisons).subspan(op.aux_offset, op.aux_count);
}

std::span<const Expression> Schedule::expressions_of(const Op& op) const {
  return std::span(expressions).subspan(op.aux_offset, op.aux_count);
}

std::vector<KeyPair> Schedule::keys_of(const Op& op) const {
  std::vector<KeyPair> keys = {{op.left_key, op.right_key}};
  for (const Comparison& key : comparisons_of(op)) keys.push_back({key.left_column, key.right_column});
  return keys;
}

bool Schedule::is_copy(const Op& op) const {
  if (op.kind != OpKind::kProject || op.aux_count != relations[op.in0].schema.size()) return false;
  u32 column = 0;
  for (const Expression& term : expressions_of(op)) {
    if (term.kind != TermKind::kColumn || term.column != column++) return false;
  }
  return true;
}

u32 Schedule::receipt_count() const {
  return static_cast<u32>(default_winners.empty() ? heads.size() : 2 * heads.size() + kTraceCounters);
}

std::vector<u32> Schedule::generation_metadata() const {
  std::vector<u32> metadata = baselines;
  metadata.insert(metadata.end(), default_winners.begin(), default_winners.end());
  return metadata;
}

Header header_of(const Schedule& schedule) {
  const auto length = [](const auto& table) { return static_cast<u32>(table.size()); };
  return {.slot_count = length(schedule.relations),
          .op_count = length(schedule.ops),
          .wave_count = length(schedule.waves),
          .region_count = length(schedule.regions),
          .filter_comparison_count = length(schedule.comparisons),
          .project_expression_count = length(schedule.expressions),
          .schema_winner_count = length(schedule.default_winners),
          .receipt_count = schedule.receipt_count(),
          .receipt_byte_count = kReceiptValuesOffset + 4 * schedule.receipt_count(),
          .generation_metadata_count = length(schedule.baselines) + length(schedule.default_winners),
          .abi_version = kAbiVersion};
}

Slot slot_of(const Relation& relation) {
  Slot slot{};
  slot.relation.arity = static_cast<u32>(relation.schema.size());
  slot.relation.capacity = relation.capacity.value_or(kMaxCapacity);
  for (u32 column = 0; column < slot.relation.arity && column < kMaxArity; ++column) {
    slot.relation.widths[column] = width_of(relation.schema[column]);
  }
  slot.flags = relation.flags == 0 ? 0 : relation.flags | kDefined;
  slot.initial_count = relation.flags == kSource ? static_cast<u32>(relation.rows.count) : 0;
  slot.schema_tag = schema_tag(relation.schema);
  return slot;
}

HostTables::HostTables(const Schedule& schedule)
    : metadata_(schedule.generation_metadata()), header_(header_of(schedule)) {
  slots_.reserve(schedule.relations.size());
  for (const Relation& relation : schedule.relations) slots_.push_back(slot_of(relation));
  header_.slots = host_address(slots_);
  header_.ops = host_address(schedule.ops);
  header_.waves = host_address(schedule.waves);
  header_.regions = host_address(schedule.regions);
  header_.generation_metadata = host_address(metadata_);
  header_.filter_comparisons = host_address(schedule.comparisons);
  header_.project_expressions = host_address(schedule.expressions);
  // The real workspace sizes are worked out from the capacities, by the runner; these suit any.
  header_.filter_capacity = header_.join_right_capacity = kMaxCapacity;
  header_.filter_block_count = kMaxCapacity / kFilterBlockRows;
  header_.set_candidate_capacity = 2 * kMaxCapacity;
  header_.set_slot_mask = header_.join_bucket_mask = ~0U;
}

}  // namespace ptxtune::resident
