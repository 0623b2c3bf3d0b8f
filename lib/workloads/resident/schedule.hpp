#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/resident/abi.hpp"

namespace ptxtune::resident {

/// So that two capacities added, and then doubled, still give a set mask that fits 32 bits.
inline constexpr u32 kMaxCapacity = 1U << 30U;

enum class ColumnType : u32 { kSymbol = 1, kU32, kU64 };
using Schema = std::vector<ColumnType>;

u32 width_of(ColumnType type);
std::string_view name_of(ColumnType type);
/// "(u32, symbol)".
std::string schema_text(const Schema& schema);
u32 schema_tag(const Schema& schema);

/// A relation's contents on the host, row by row.
struct Rows {
  std::size_t arity = 0;
  std::size_t count = 0;
  std::vector<u64> cells;

  [[nodiscard]] std::span<const u64> operator[](std::size_t row) const { return {cells.data() + row * arity, arity}; }
  void add(std::span<const u64> row) {
    cells.insert(cells.end(), row.begin(), row.end());
    ++count;
  }
  bool operator==(const Rows&) const = default;
};

struct Listing;

/// A slot.
struct Relation {
  std::string name;
  Schema schema;
  u32 flags = 0;                ///< kSource, kPermanent or neither.
  std::optional<u32> capacity;  ///< Without one, the runner takes it from free device memory.
  Rows rows;                    ///< What it holds before a run.
  bool is_spare = false;  ///< Only a loop that falls back to the interpreter uses it, so it gets less of that memory.
  std::shared_ptr<const Listing> listing;  ///< Of a Soufflé program's head.
};

/// How messages speak of an op.
struct OpLabel {
  std::string text;     ///< "step = join of delta and edge".
  std::string setting;  ///< What to raise when its result does not fit.
};

/// A column of a join's left input, and the one of its right input that must equal it.
struct KeyPair {
  u32 left = 0, right = 0;
};

/// The tables of the ABI, without addresses.
struct Schedule {
  std::vector<Relation> relations;
  std::vector<Op> ops;
  std::vector<OpLabel> labels;  ///< One for each op.
  std::vector<Wave> waves;
  std::vector<Region> regions;
  std::vector<u32> baselines;
  std::vector<Comparison> comparisons;
  std::vector<Expression> expressions;
  std::vector<u32> heads;            ///< The slots whose row counts the receipt reports.
  std::vector<u32> default_winners;  ///< One for each head; or none, and the receipt then ends after the row counts.

  [[nodiscard]] std::span<const Op> ops_in(const Region& region) const;
  [[nodiscard]] std::span<const Comparison> comparisons_of(const Op& op) const;
  [[nodiscard]] std::span<const Expression> expressions_of(const Op& op) const;
  /// All the keys of a join or a semi-join. A column may be in several.
  [[nodiscard]] std::vector<KeyPair> keys_of(const Op& op) const;
  /// Whether the op is a project that copies its input.
  [[nodiscard]] bool is_copy(const Op& op) const;
  [[nodiscard]] u32 receipt_count() const;
  [[nodiscard]] std::vector<u32> generation_metadata() const;
};

/// The header's table lengths and version; no addresses or workspace sizes.
Header header_of(const Schedule& schedule);
/// No addresses, and kMaxCapacity for a capacity that is left to the runner.
Slot slot_of(const Relation& relation);

/// A header that points at the schedule's own tables, for the rules that the host shares with the device.
class HostTables {
 public:
  explicit HostTables(const Schedule& schedule);
  HostTables(const HostTables&) = delete;
  HostTables& operator=(const HostTables&) = delete;
  [[nodiscard]] const Header& header() const { return header_; }

 private:
  std::vector<Slot> slots_;
  std::vector<u32> metadata_;
  Header header_;
};

}  // namespace ptxtune::resident
