#include "worker/text_rows.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ptxtune::worker {

void TextRows::add_column(std::string bytes, ElementType type, const Coding& coding) {
  columns_.push_back({std::move(bytes), size_of(type), coding});
  if (coding.names.empty()) return;
  const auto [entry, is_new] = names_.try_emplace(coding.names);
  columns_.back().names = &entry->second;
  if (!is_new) return;
  std::istringstream file(read_file(folder_.resolve(coding.names)));
  for (std::string name; std::getline(file, name, '\0');) entry->second.push_back(name);
}

void TextRows::append_cell(const CodedColumn& column, std::uint64_t row, std::string& text) {
  Bits bits = 0;
  std::memcpy(&bits, &column.bytes[row * column.width], column.width);
  if (column.names == nullptr) {
    const Bits sum = bits + static_cast<Bits>(column.coding.offset);
    const bool is_negative = column.coding.offset < 0 && sum > bits;
    if (is_negative) text += '-';
    const fmt::format_int digits(is_negative ? 0 - sum : sum);
    text.append(digits.data(), digits.size());
  } else if (bits < column.names->size()) {
    text += (*column.names)[bits];
  } else {
    throw InputError("{} has {} names, and none for the number {}; make the plan again", column.coding.names,
                     column.names->size(), bits);
  }
}

std::string TextRows::as(const OutputText& text) const {
  std::string lines = text.header.empty() ? "" : fmt::format("{}\n", fmt::join(text.header, text.delimiter));
  for (std::uint64_t row = 0; row < rows_; ++row) {
    for (const CodedColumn& column : columns_) {
      if (&column != columns_.data()) lines += text.delimiter;
      append_cell(column, row, lines);
    }
    lines += columns_.empty() ? "()\n" : "\n";
  }
  return lines;
}

}  // namespace ptxtune::worker
