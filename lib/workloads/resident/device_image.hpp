#pragma once

#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// The header, the tables, the slots' columns, the receipt and the workspaces. They refer to plan_sizes().
std::vector<Buffer> device_buffers(const Schedule& schedule, const StoreData& store);

/// Those of them that differ between schedules of the same slots.
std::vector<Buffer> op_buffers(const Schedule& schedule);

/// The buffers of a slot's columns.
std::vector<std::string> column_buffers(const Relation& relation);
DeviceValue row_count(u32 slot);
/// One column, as the device holds it.
std::string column_bytes(const Rows& rows, std::size_t column, ColumnType type);

}  // namespace ptxtune::resident
