#include "workloads/resident/device_image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/files.hpp"
#include "ptx/resident/engine.hpp"
#include "workloads/common/parts.hpp"
#include "workloads/resident/sizes.hpp"

namespace ptxtune::resident {
namespace {

/// The values that the header points to one by one. The two arrays of winners follow.
struct RunState {
  Status status;
  u64 set_required, join_required;
  u32 changed, iterations;
  u32 counters[kTraceCounters];
};

Patch address_patch(std::size_t offset, std::string buffer, std::size_t into = 0) {
  return {offset, std::move(buffer), static_cast<std::int64_t>(into)};
}

Buffer record_buffer(std::string name, Record record, Role role = Role::kIn) {
  Buffer buffer = workloads::device_buffer(std::move(name), ElementType::kU8, record.bytes.size(), role);
  buffer.init = std::move(record);
  return buffer;
}

template <typename T>
Buffer table_buffer(std::string name, const std::vector<T>& table, Role role = Role::kIn) {
  return record_buffer(std::move(name), {std::string(bytes_of(table))}, role);
}

std::size_t winner_offset(const Schedule& schedule, std::size_t head) {
  return sizeof(RunState) + sizeof(u32) * (schedule.default_winners.size() + head);
}

Buffer header_buffer(const Schedule& schedule) {
  const Header header = header_of(schedule);
  Record record{std::string(bytes_of(std::span(&header, 1)))};
  // The address fields, in order. These kernels keep their workspaces in the arena, so the ABI's own are empty.
  const auto next = [&record](const char* buffer, std::size_t into = 0) {
    record.patches.push_back(address_patch(sizeof(Address) * record.patches.size(), buffer, into));
  };
  for (const char* table : {"slots", "ops", "waves", "regions", "generation_metadata", "filter_comparisons",
                            "project_expressions", "unused", "unused", "unused", "unused", "unused"}) {
    next(table);
  }
  next("state", offsetof(RunState, set_required));
  next("unused");
  next("unused");
  for (const std::size_t field : {offsetof(RunState, join_required), offsetof(RunState, status),
                                  offsetof(RunState, changed), offsetof(RunState, iterations)}) {
    next("state", field);
  }
  for (u32 i = 0; i < kTraceCounters; ++i) next("state", offsetof(RunState, counters) + sizeof(u32) * i);
  next("state", sizeof(RunState));
  next("state", winner_offset(schedule, 0));
  next("receipt_table");
  next("receipt");
  std::size_t offset = offsetof(Header, filter_capacity);
  for (const char* size : {"filter_capacity", "filter_block_count", "set_slot_mask", "set_candidate_capacity",
                           "join_bucket_mask", "join_right_capacity"}) {
    record.patches.push_back({offset, "", size, ElementType::kU32});
    offset += sizeof(u32);
  }
  return record_buffer("header", std::move(record));
}

Buffer slots_buffer(const Schedule& schedule) {
  Record record;
  for (u32 index = 0; index < schedule.relations.size(); ++index) {
    const Relation& relation = schedule.relations[index];
    const std::size_t start = record.bytes.size();
    const Slot slot = slot_of(relation);
    record.bytes += bytes_of(std::span(&slot, 1));
    std::size_t offset = start + offsetof(View, columns);
    for (std::string& column : column_buffers(relation)) {
      record.patches.push_back(address_patch(offset, std::move(column)));
      offset += sizeof(Address);
    }
    record.patches.push_back(address_patch(start + offsetof(View, num_rows), "row_counts", row_count(index).offset));
    if (!relation.capacity)
      record.patches.push_back({start + offsetof(View, capacity), "", capacity_of(relation), ElementType::kU32});
  }
  return record_buffer("slots", std::move(record), Role::kScratch);
}

Buffer receipt_table_buffer(const Schedule& schedule) {
  Record record{std::string(sizeof(Address) * schedule.receipt_count(), '\0')};
  const auto next = [&record](const char* buffer, std::size_t into) {
    record.patches.push_back(address_patch(sizeof(Address) * record.patches.size(), buffer, into));
  };
  for (const u32 head : schedule.heads) next("row_counts", row_count(head).offset);
  if (!schedule.default_winners.empty()) {
    for (u32 i = 0; i < kTraceCounters; ++i) next("state", offsetof(RunState, counters) + sizeof(u32) * i);
    for (std::size_t head = 0; head < schedule.heads.size(); ++head) next("state", winner_offset(schedule, head));
  }
  return record_buffer("receipt_table", std::move(record));
}

void add_columns(const Relation& relation, bool head, const StoreData& store, std::vector<Buffer>& buffers) {
  std::size_t column = 0;
  for (std::string& name : column_buffers(relation)) {
    const ColumnType type = relation.schema[column];
    const ElementType element = width_of(type) == 8 ? ElementType::kU64 : ElementType::kU32;
    if (relation.flags == kSource) {
      buffers.push_back(workloads::input_buffer(name, element, column_bytes(relation.rows, column, type), store));
    } else {
      buffers.push_back({std::move(name), element, capacity_of(relation), head ? Role::kOut : Role::kScratch});
    }
    ++column;
  }
}

}  // namespace

std::vector<std::string> column_buffers(const Relation& relation) {
  std::vector<std::string> names;
  while (names.size() < relation.schema.size()) names.push_back(fmt::format("{}.{}", relation.name, names.size()));
  return names;
}

DeviceValue row_count(u32 slot) { return {"row_counts", sizeof(u32) * slot}; }

std::string column_bytes(const Rows& rows, std::size_t column, ColumnType type) {
  const std::size_t width = width_of(type);
  std::string bytes(rows.count * width, '\0');
  for (std::size_t row = 0; row < rows.count; ++row) std::memcpy(&bytes[row * width], &rows[row][column], width);
  return bytes;
}

std::vector<Buffer> op_buffers(const Schedule& schedule) {
  return {header_buffer(schedule),
          table_buffer("ops", schedule.ops),
          table_buffer("waves", schedule.waves),
          table_buffer("regions", schedule.regions),
          table_buffer("generation_metadata", schedule.generation_metadata()),
          table_buffer("filter_comparisons", schedule.comparisons),
          table_buffer("project_expressions", schedule.expressions)};
}

std::vector<Buffer> device_buffers(const Schedule& schedule, const StoreData& store) {
  using workloads::device_buffer;
  std::vector<u32> counts;
  counts.reserve(schedule.relations.size());
  for (const Relation& relation : schedule.relations) counts.push_back(static_cast<u32>(relation.rows.count));
  std::vector<Buffer> buffers = {
      slots_buffer(schedule),
      receipt_table_buffer(schedule),
      table_buffer("row_counts", counts, Role::kScratch),
      device_buffer("state", ElementType::kU8, winner_offset(schedule, schedule.default_winners.size())),
      device_buffer("receipt", ElementType::kU32, kReceiptValuesOffset / sizeof(u32) + schedule.receipt_count(),
                    Role::kOut),
      device_buffer("unused", ElementType::kU8, 0),
      {"control", ElementType::kU8, std::int64_t{sizeof(Control)}, Role::kScratch, FillInit{}},
      {"exchange", ElementType::kU8, fmt::format("sm_count * {}", kMaxBlocksPerSm * kExchangeBytesPerBlock)},
      {"arena", ElementType::kU8, "arena_bytes"}};
  const std::vector<Buffer> tables = op_buffers(schedule);
  buffers.insert(buffers.begin(), tables.begin(), tables.end());
  for (u32 slot = 0; slot < schedule.relations.size(); ++slot) {
    add_columns(schedule.relations[slot], std::count(schedule.heads.begin(), schedule.heads.end(), slot) > 0, store,
                buffers);
  }
  return buffers;
}

}  // namespace ptxtune::resident
