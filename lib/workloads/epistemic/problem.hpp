#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/element_type.hpp"

namespace ptxtune::epistemic {

/// In the order of their type codes.
enum class CellType { kU32, kU64, kI32, kI64, kF32, kF64, kBool, kSymbol };
inline constexpr std::array<std::string_view, 8> kCellTypeNames{"u32", "u64", "i32",  "i64",
                                                                "f32", "f64", "bool", "symbol"};

/// How the type is stored.
ElementType element_type(CellType type);

struct Column {
  std::string name;
  CellType type = CellType::kU32;
  std::vector<Bits> cells;
};

struct Relation {
  std::string name;
  std::vector<Column> columns;
  std::uint32_t rows = 0;
};

struct Key {
  enum class Mode { kGround, kBound, kWildcard };
  Mode mode = Mode::kWildcard;
  Bits constant = 0;
  std::size_t output_column = 0;
};

enum class Operator { kKnow = 1, kPossible = 2 };

struct Literal {
  Operator op = Operator::kKnow;
  bool negated = false;
  std::uint32_t reduction = 0;
  std::size_t source = 0;  ///< Unused in a problem without heads.
  std::vector<Key> keys;   ///< One for each column of the source.

  [[nodiscard]] bool row_bound() const;
};

/// Bit l stands for literal l.
using LiteralSet = std::uint32_t;

struct Head {
  std::string name;
  std::size_t relation = 0;  ///< The reduced output.
  std::vector<std::uint32_t> reductions;
  std::optional<std::vector<std::size_t>> projection;
};

/// One without heads asks for true world views, and must give `membership`.
struct Problem {
  std::vector<Relation> relations;
  std::vector<std::string> symbols;  ///< A symbol cell is an index into these.
  std::vector<Literal> literals;
  std::vector<LiteralSet> constraints;
  std::vector<Head> heads;
  std::uint32_t reductions = 1;
  std::uint32_t models = 1;
  std::uint32_t max_worlds = 1;
  bool placeholder = false;  ///< Stage 4 ignores the sources, and so no run is accepted.
  // Bytes that take the place of what stage 1, 2 or 4 would write.
  std::optional<std::string> assumptions;
  std::optional<std::string> world_views;
  std::optional<std::string> membership;

  [[nodiscard]] std::size_t head_of(const Literal& literal) const;
  [[nodiscard]] const Relation& output_of(const Literal& literal) const;
  [[nodiscard]] LiteralSet literals_of(const Head& head) const;
  /// The head's global literals that are in no constraint.
  [[nodiscard]] LiteralSet gates_of(const Head& head) const;
  /// The columns of the reduced output that make up the head's final relation.
  [[nodiscard]] std::vector<std::size_t> final_columns(const Head& head) const;

  template <typename Predicate>
  [[nodiscard]] LiteralSet literals_where(const Predicate& predicate) const {
    LiteralSet set = 0;
    for (std::size_t l = 0; l < literals.size(); ++l) set |= predicate(literals[l]) ? 1U << l : 0U;
    return set;
  }
  [[nodiscard]] LiteralSet row_bound_literals() const;
  [[nodiscard]] LiteralSet negated_literals() const;
};

}  // namespace ptxtune::epistemic
