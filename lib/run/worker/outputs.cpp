#include "worker/outputs.hpp"

#include <cstring>

#include "base/files.hpp"
#include "formats/data.hpp"
#include "formats/saved_outputs.hpp"

namespace ptxtune::worker {
namespace {

template <typename Cell>
void spread_cells(std::string_view column, char* target, std::size_t row_bytes) {
  for (std::size_t at = 0; at < column.size(); at += sizeof(Cell), target += row_bytes) {
    std::memcpy(target, column.data() + at, sizeof(Cell));
  }
}

/// Copies each cell of a column to the start of its place in a row-major table.
void spread(std::string_view column, std::size_t width, char* target, std::size_t row_bytes) {
  if (width == 1) spread_cells<std::uint8_t>(column, target, row_bytes);
  if (width == 2) spread_cells<std::uint16_t>(column, target, row_bytes);
  if (width == 4) spread_cells<std::uint32_t>(column, target, row_bytes);
  if (width == 8) spread_cells<std::uint64_t>(column, target, row_bytes);
}

std::string npy_file(const Readback::Table& table, bool stacked, driver::Stream& stream, const Readback& readback) {
  ElementType type = table.columns.empty() ? ElementType::kU32 : table.columns[0].type;
  for (const Column& column : table.columns) {
    if (size_of(column.type) > size_of(type)) type = column.type;
  }
  std::vector<std::uint64_t> shape{table.rows};
  if (stacked) shape.push_back(table.columns.size());
  std::string file = npy_header(type, shape);
  const std::size_t header = file.size();
  const std::size_t row_bytes = table.columns.size() * size_of(type);
  file.resize(header + table.rows * row_bytes);
  for (std::size_t i = 0; i < table.columns.size() && table.rows > 0; ++i) {
    const Column& column = table.columns[i];
    char* target = file.data() + header + i * size_of(type);
    if (table.columns.size() == 1) {
      stream.download(target, column.span);
    } else {
      spread(readback.bytes(column.span), size_of(column.type), target, row_bytes);
    }
  }
  return file;
}

}  // namespace

void save_outputs(const Plan& plan, const Candidate& candidate, driver::Stream& stream, const Memory& memory,
                  const fs::path& folder) {
  const Readback readback(stream, memory);
  for (const Output& output : outputs_of(plan, candidate)) {
    const Readback::Table table = readback.table(output.columns, output.count);
    write_file(saved_output_file(folder, output), npy_file(table, output.stacked, stream, readback));
  }
}

}  // namespace ptxtune::worker
