#pragma once

#include <optional>

#include "workloads/resident/rules/join_order.hpp"

namespace ptxtune::resident::rules {

/// `["a", "b"]`.
std::string list_text(const std::vector<std::string>& items);

/// Writes the ops of one region after another, as a spec would have them.
class OpWriter {
 public:
  explicit OpWriter(const RuleSet& set) : set_(set) {}

  /// Writes the op that has these keys, and returns the name of its result. Without `out` that is an intermediate,
  /// which may be there already.
  std::string add(const std::string& keys, const std::string& out = "");
  /// The rule's rows, with duplicates. Atom i is read from `inputs[i]`.
  std::string add_rule(const Rule& rule, const std::vector<std::string>& inputs, const JoinOrder& order);
  /// The rows of all `parts`. A declared `out` gets them sorted and distinct.
  std::string add_union(std::vector<std::string> parts, const std::string& out = "");
  /// Says that a relation has changed, so that earlier results are not reused.
  void forget() { results_.clear(); }
  /// `keys` are those of the region.
  void end_region(const std::string& keys);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  /// Rows on their way through a rule.
  struct Table {
    std::string name;
    std::vector<std::string> columns;
    std::vector<std::optional<Term>>
        terms;  ///< What each column must equal. None where that is settled, and it is of no more use.

    /// The first one that has the variable, or null.
    [[nodiscard]] const std::string* column_of(const std::string& variable) const;
    [[nodiscard]] std::string text_of(const Term& term) const;
    [[nodiscard]] Variables variables() const;
  };

  [[nodiscard]] Table table_of(const Atom& atom, const std::string& input) const;
  void filter(Table& table, std::vector<Test>& tests);
  void narrow(Table& table, const Variables& live);
  void exclude(Table& table, Rule& rest);
  std::string add_constant(Table& table, u64 value, ColumnType type);
  std::string take_keys(Table& left, Table& right, const Atom& atom);
  Table join(Table left, const Atom& atom, const std::string& input, const Variables& live);

  const RuleSet& set_;

  std::string text_, ops_;
  std::map<std::string, std::string> results_;  ///< By the keys of their ops.
  u32 intermediates_ = 0;
};

}  // namespace ptxtune::resident::rules
