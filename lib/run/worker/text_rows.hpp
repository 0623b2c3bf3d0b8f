#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/plan_files.hpp"

namespace ptxtune::worker {

/// The rows of an output, for its `texts`.
class TextRows {
 public:
  TextRows(std::uint64_t rows, const PlanFolder& folder) : rows_(rows), folder_(folder) {}

  /// `bytes` has an unsigned number of that type for each row.
  void add_column(std::string bytes, ElementType type, const Coding& coding);
  /// The contents of that file. Throws InputError for a number that has no name.
  [[nodiscard]] std::string as(const OutputText& text) const;

 private:
  using Names = std::vector<std::string>;
  struct CodedColumn {
    std::string bytes;
    std::size_t width = 0;
    Coding coding;
    const Names* names = nullptr;
  };

  static void append_cell(const CodedColumn& column, std::uint64_t row, std::string& text);

  std::uint64_t rows_;
  const PlanFolder& folder_;
  std::vector<CodedColumn> columns_;
  std::map<std::string, Names> names_;  ///< By file.
};

}  // namespace ptxtune::worker
