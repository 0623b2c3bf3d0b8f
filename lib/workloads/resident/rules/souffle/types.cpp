#include "workloads/resident/rules/souffle/types.hpp"

#include "base/text.hpp"
#include "input/limits.hpp"
#include "workloads/resident/rules/souffle/values.hpp"

namespace ptxtune::resident::rules::souffle {
Types::Types(const Syntax& syntax) {
  for (const ValueKind kind : {ValueKind::kNumber, ValueKind::kUnsigned, ValueKind::kSymbol}) {
    const std::string name(kind_name(kind));
    types_[name] = kind;
    if (syntax.types.contains(name)) syntax.types.at(name).place.fail("'{}' is built in; choose another name", name);
  }
  for (const auto& [name, type] : syntax.types) kind_of({name, type.place}, syntax, 0);
  for (const auto& [name, declaration] : syntax.relations) {
    Kinds& kinds = relations_[name];
    for (const Attribute& attribute : declaration.attributes) kinds.push_back(kind_of(attribute.type, syntax, 0));
    if (declaration.is_equivalence && (kinds.size() != 2 || kinds[0] != kinds[1]))
      declaration.place.fail("'{}' is an eqrel, so it needs two columns of one type", name);
  }
}

ValueKind Types::kind_of(const Name& type, const Syntax& syntax, int depth) {
  if (const auto known = types_.find(type.text); known != types_.end()) return known->second;
  if (type.text == "float") type.place.fail("floats are not supported; values are whole numbers and symbols");
  const auto declared = syntax.types.find(type.text);
  if (declared == syntax.types.end()) {
    type.place.fail("the type '{}' has no .type{}", type.text,
                    suggestion(type.text, keys_in(syntax.types, {"number", "unsigned", "symbol"})));
  }
  if (depth == kMaxNesting)
    type.place.fail("the type '{}' stands on itself, or on more than {} others in a row", type.text, kMaxNesting);
  const std::vector<Name>& bases = declared->second.bases;
  const ValueKind kind = kind_of(bases.front(), syntax, depth + 1);
  for (const Name& base : bases) {
    if (const ValueKind other = kind_of(base, syntax, depth + 1); other != kind) {
      base.place.fail("'{}' stands on {}, but '{}' on {}; the parts of a union must agree", base.text, kind_name(other),
                      bases.front().text, kind_name(kind));
    }
  }
  return types_[type.text] = kind;
}

const Kinds& Types::of(const std::string& relation, const Place& use) const {
  const auto found = relations_.find(relation);
  if (found == relations_.end()) use.fail("'{}' has no .decl{}", relation, suggestion(relation, keys_in(relations_)));
  return found->second;
}

const Kinds& Types::of(const Atom& atom) const {
  const Kinds& kinds = of(atom.relation, atom.place);
  if (kinds.size() != atom.terms.size())
    atom.place.fail("'{}' has {} columns here, but {} in its .decl", atom.relation, atom.terms.size(), kinds.size());
  return kinds;
}

void Types::visit_constants(Rule& rule, const std::function<void(Term&, ValueKind)>& visit) const {
  std::map<std::string, ValueKind> variables;
  const auto meet = [&](Term& term, ValueKind kind) {
    if (!term.is_variable()) return visit(term, kind);
    if (const ValueKind own = variables.try_emplace(term.variable, kind).first->second; own != kind) {
      term.place.fail("this must be of type {}, but it is of type {} elsewhere in the rule", kind_name(kind),
                      kind_name(own));
    }
  };
  const auto meet_all = [&](Atom& atom) {
    std::size_t column = 0;
    for (const ValueKind kind : of(atom)) meet(atom.terms[column++], kind);
  };
  std::ranges::for_each(rule.body, meet_all);
  std::ranges::for_each(rule.negated, meet_all);
  meet_all(rule.head);
  for (Test& test : rule.tests) {
    const ValueKind kind = variables.at((test.left.is_variable() ? test.left : test.right).variable);
    meet(test.left, kind);
    meet(test.right, kind);
  }
}

void require_kind(const Literal& literal, ValueKind kind, const Place& place) {
  if (literal.form == Literal::Form::kString) {
    if (kind != ValueKind::kSymbol) place.fail("this must be of type {}, but it is a string", kind_name(kind));
    return;
  }
  if (kind == ValueKind::kSymbol) place.fail("this must be a symbol; put it in double quotes");
  if (kind == ValueKind::kNumber && literal.form == Literal::Form::kUnsigned)
    place.fail("this must be of type number; remove the u");
  if (!holds(kind, literal.number)) place.fail("{} does not fit; {}", literal.number, range_text(kind));
}

}  // namespace ptxtune::resident::rules::souffle
