#include "worker/readback.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {

std::string Readback::bytes(driver::Span span) const {
  std::string copy(span.bytes, '\0');
  stream_.download(copy.data(), span);
  return copy;
}

std::string Readback::values(const DeviceValue& first, std::uint32_t count) const {
  const driver::Span buffer = memory_.column(first.buffer).span;
  const std::size_t wanted = count * size_of(first.type);
  if (first.offset > buffer.bytes || wanted > buffer.bytes - first.offset) {
    throw InputError("the plan reads {} bytes at byte {} of buffer '{}', which has {}", wanted, first.offset,
                     first.buffer, buffer.bytes);
  }
  return bytes({buffer.address + first.offset, wanted});
}

Readback::Table Readback::table(const std::vector<std::string>& buffers,
                                const std::optional<DeviceValue>& count) const {
  Table table{.rows = buffers.empty() ? 0 : UINT64_MAX};
  for (const std::string& buffer : buffers) {
    table.columns.push_back(memory_.column(buffer));
    table.rows = std::min(table.rows, table.columns.back().len());
  }
  if (count) {
    std::uint64_t rows = 0;
    std::memcpy(&rows, values(*count, 1).data(), size_of(count->type));
    if (!buffers.empty() && rows > table.rows) {
      throw Rejection(Status::kWrongResult, "the count in '{}' is {}, but '{}' holds only {} elements", count->buffer,
                      rows, buffers.front(), table.rows);
    }
    table.rows = rows;
  }
  for (Column& column : table.columns) column = column.first(table.rows);
  return table;
}

}  // namespace ptxtune::worker
