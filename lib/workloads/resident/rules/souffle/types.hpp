#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "workloads/resident/listing.hpp"
#include "workloads/resident/rules/souffle/syntax.hpp"

namespace ptxtune::resident::rules::souffle {

using Kinds = std::vector<ValueKind>;

/// A program's columns, with each type traced to the built-in one that it stands on. Every fault is an InputError.
class Types {
 public:
  explicit Types(const Syntax& syntax);

  /// Fails at `use` for a relation that is not declared.
  [[nodiscard]] const Kinds& of(const std::string& relation, const Place& use) const;
  /// Also fails for the wrong number of terms.
  [[nodiscard]] const Kinds& of(const Atom& atom) const;

  /// Calls `visit` with each constant and the kind that its place gives it, and fails for a variable of two kinds. The
  /// rule's variables are bound, and each of its tests has one.
  void visit_constants(Rule& rule, const std::function<void(Term&, ValueKind)>& visit) const;

 private:
  ValueKind kind_of(const Name& type, const Syntax& syntax, int depth);

  std::map<std::string, ValueKind> types_;
  std::map<std::string, Kinds> relations_;
};

/// Fails at `place` unless the literal is a value of that kind.
void require_kind(const Literal& literal, ValueKind kind, const Place& place);

}  // namespace ptxtune::resident::rules::souffle
