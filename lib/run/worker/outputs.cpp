#include "worker/outputs.hpp"

#include <cstring>

#include "base/files.hpp"
#include "formats/data.hpp"
#include "formats/saved_outputs.hpp"
#include "worker/text_rows.hpp"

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

/// Adds to each of `rows` cells of a row-major table, wrapping round at their width.
void add_offset(std::int64_t offset, std::size_t width, char* cell, std::size_t row_bytes, std::uint64_t rows) {
  for (; offset != 0 && rows > 0; --rows, cell += row_bytes) {
    Bits bits = 0;
    std::memcpy(&bits, cell, width);
    bits += static_cast<Bits>(offset);
    std::memcpy(cell, &bits, width);
  }
}

std::string npy_file(const Readback::Table& table, const Output& output, driver::Stream& stream,
                     const Readback& readback) {
  ElementType type = output.type.value_or(table.columns.empty() ? ElementType::kU32 : table.columns[0].type);
  for (const Column& column : table.columns) {
    if (size_of(column.type) > size_of(type)) type = column.type;
  }
  std::vector<std::uint64_t> shape{table.rows};
  if (output.stacked) shape.push_back(table.columns.size());
  std::string file = npy_header(type, shape);
  const std::size_t header = file.size();
  const std::size_t row_bytes = table.columns.size() * size_of(type);
  file.resize(header + table.rows * row_bytes);
  for (std::size_t i = 0; i < table.columns.size() && table.rows > 0; ++i) {
    const Column& column = table.columns[i];
    char* target = file.data() + header + i * size_of(type);
    if (row_bytes == size_of(column.type)) {
      stream.download(target, column.span);
    } else {
      spread(readback.bytes(column.span), size_of(column.type), target, row_bytes);
    }
    if (!output.codings.empty()) add_offset(output.codings[i].offset, size_of(type), target, row_bytes, table.rows);
  }
  return file;
}

}  // namespace

void save_outputs(const Plan& plan, const PlanFolder& plan_folder, const Candidate& candidate, driver::Stream& stream,
                  const Memory& memory, const fs::path& folder) {
  const Readback readback(stream, memory);
  for (const Output& output : outputs_of(plan, candidate)) {
    const Readback::Table table = readback.table(output.columns, output.count);
    if (has_array_file(output))
      write_file(saved_output_file(folder, output), npy_file(table, output, stream, readback));
    if (output.texts.empty()) continue;
    TextRows rows(table.rows, plan_folder);
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      rows.add_column(readback.bytes(table.columns[i].span), table.columns[i].type,
                      output.codings.empty() ? Coding{} : output.codings[i]);
    }
    for (const OutputText& text : output.texts) save_text(folder, text, rows.as(text));
  }
}

}  // namespace ptxtune::worker
