#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/json_node.hpp"
#include "workloads/epistemic/problem.hpp"

namespace ptxtune::epistemic {

/// Turns text into cells. Symbols are numbered as they first appear.
class CellParser {
 public:
  /// Empty when the text is no value of that type.
  std::optional<Bits> parse(CellType type, std::string_view text);
  /// A number, a boolean, or a string that holds the cell's text. Throws InputError that names the place.
  Bits parse(CellType type, const JsonNode& value);

  [[nodiscard]] const std::vector<std::string>& symbols() const { return symbols_; }

 private:
  std::vector<std::string> symbols_;
  std::unordered_map<std::string, Bits> numbers_;
};

/// Says that the text is no value of that type.
std::string cell_mismatch(CellType type, std::string_view text);

}  // namespace ptxtune::epistemic
