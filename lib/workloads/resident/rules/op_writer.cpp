#include "workloads/resident/rules/op_writer.hpp"

#include <fmt/ranges.h>

namespace ptxtune::resident::rules {
namespace {

bool fits(const Term& constant, ColumnType type) { return width_of(type) == 8 || constant.constant <= ~0U; }

void require_room(std::size_t columns, const Atom& atom) {
  if (columns > kMaxArity)
    atom.place.fail("joining this atom needs {} columns at once, and {} is the most; split the rule", columns,
                    kMaxArity);
}

}  // namespace

std::string list_text(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format(R"(["{}"])", fmt::join(items, R"(", ")"));
}

const std::string* OpWriter::Table::column_of(const std::string& variable) const {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (const auto& term = terms[i]; term && term->is_variable() && term->variable == variable) return &columns[i];
  }
  return nullptr;
}

std::string OpWriter::Table::text_of(const Term& term) const {
  return term.is_variable() ? *column_of(term.variable) : std::to_string(term.constant);
}

Variables OpWriter::Table::variables() const {
  Variables all;
  for (const std::optional<Term>& term : terms) {
    if (term) add_variables({*term}, all);
  }
  return all;
}

std::string OpWriter::add(const std::string& keys, const std::string& out) {
  const auto known = results_.find(keys);
  if (known != results_.end() && out.empty()) return known->second;
  const std::string name = out.empty() ? set_.free_name(fmt::format("t{}", ++intermediates_)) : out;
  ops_ += fmt::format("  {{ out = \"{}\", {} }},\n", name,
                      known == results_.end() ? keys : fmt::format("project = \"{}\"", known->second));
  if (out.empty()) results_[keys] = name;
  return name;
}

std::string OpWriter::add_union(std::vector<std::string> parts, const std::string& out) {
  if (parts.size() == 1 && !out.empty()) parts.push_back(parts.front());
  std::string rows = parts.back();
  for (std::size_t i = parts.size() - 1; i-- > 0;)
    rows = add("union = " + list_text({parts[i], rows}), i == 0 ? out : "");
  return rows;
}

void OpWriter::end_region(const std::string& keys) {
  if (!ops_.empty()) text_ += fmt::format("\n[[workload.regions]]\n{}ops = [\n{}]\n", keys, ops_);
  ops_.clear();
  forget();
}

OpWriter::Table OpWriter::table_of(const Atom& atom, const std::string& input) const {
  return {input, set_.relations.at(atom.relation).columns, {atom.terms.begin(), atom.terms.end()}};
}

/// Tests the table's constants and repeated variables, and takes those `tests` that it can decide.
void OpWriter::filter(Table& table, std::vector<Test>& tests) {
  std::vector<std::string> where;
  for (std::size_t i = 0; i < table.terms.size(); ++i) {
    std::optional<Term>& term = table.terms[i];
    if (!term || table.text_of(*term) == table.columns[i]) continue;
    where.push_back(fmt::format("{} == {}", table.columns[i], table.text_of(*term)));
    term.reset();
  }
  for (const Test& test : take_decided(tests, table.variables()))
    where.push_back(fmt::format("{} {} {}", table.text_of(test.left), test.relop, table.text_of(test.right)));
  if (!where.empty()) table.name = add(fmt::format("filter = \"{}\", where = {}", table.name, list_text(where)));
}

void OpWriter::narrow(Table& table, const Variables& live) {
  Table kept;
  for (std::size_t i = 0; i < table.terms.size(); ++i) {
    if (const auto& term = table.terms[i]; !term || !live.contains(term->variable)) continue;
    kept.columns.push_back(table.columns[i]);
    kept.terms.push_back(table.terms[i]);
  }
  if (kept.columns.size() == table.columns.size()) return;
  kept.name = add(fmt::format("project = \"{}\", columns = {}", table.name, list_text(kept.columns)));
  table = std::move(kept);
}

/// Returns the new column's name.
std::string OpWriter::add_constant(Table& table, u64 value, ColumnType type) {
  std::vector<std::string> values = table.columns;
  values.push_back(fmt::format("{}:{}", value, name_of(type)));
  std::string name = "key";
  while (std::ranges::count(table.columns, name) > 0) name += '_';
  table.columns.push_back(name);
  table.terms.emplace_back();
  table.name = add(
      fmt::format("project = \"{}\", columns = {}, as = {}", table.name, list_text(values), list_text(table.columns)));
  return name;
}

/// Makes a key of each of the atom's constants, and of each variable that `left` has, which settles those columns of
/// `right`. Without any, both get a column of zeros. Returns the op's inputs and its `on`.
std::string OpWriter::take_keys(Table& left, Table& right, const Atom& atom) {
  const Schema& types = set_.relations.at(atom.relation).types;
  std::vector<std::string> pairs;
  for (std::size_t column = 0; column < types.size(); ++column) {
    const Term& term = atom.terms[column];
    if (term.is_variable() ? left.column_of(term.variable) == nullptr : !fits(term, types[column])) continue;
    if (!term.is_variable()) require_room(left.columns.size() + 1, atom);
    pairs.push_back(
        list_text({term.is_variable() ? left.text_of(term) : add_constant(left, term.constant, types[column]),
                   right.columns[column]}));
    right.terms[column].reset();
  }
  if (pairs.empty()) {
    require_room(std::max(left.columns.size(), right.columns.size()) + 1, atom);
    pairs.push_back(list_text({add_constant(left, 0, ColumnType::kU32), add_constant(right, 0, ColumnType::kU32)}));
  }
  return fmt::format("{}, on = {}", list_text({left.name, right.name}),
                     pairs.size() == 1 ? pairs.front() : fmt::format("[{}]", fmt::join(pairs, ", ")));
}

/// Takes those negated atoms of `rest` whose variables the table has.
void OpWriter::exclude(Table& table, Rule& rest) {
  for (auto atom = rest.negated.begin(); atom != rest.negated.end();) {
    const auto is_known = [&](const Term& term) {
      return !term.is_variable() || term.is_anonymous() || table.column_of(term.variable) != nullptr;
    };
    if (!std::ranges::all_of(atom->terms, is_known)) {
      ++atom;
      continue;
    }
    // No row holds a constant that its column has no room for.
    if (std::ranges::equal(atom->terms, set_.relations.at(atom->relation).types, fits)) {
      narrow(table, rest.variables());
      Table right = table_of(*atom, atom->relation);
      const std::string on = take_keys(table, right, *atom);
      table.name = add(fmt::format("semi_join = {}, negated = true", on));
    }
    atom = rest.negated.erase(atom);
  }
}

OpWriter::Table OpWriter::join(Table left, const Atom& atom, const std::string& input, const Variables& live) {
  Table right = table_of(atom, input);
  const std::string on = take_keys(left, right, atom);
  const auto matters = [&](const std::optional<Term>& term) {
    return term && (!term->is_variable() || live.contains(term->variable) ||
                    right.column_of(term->variable) != &right.columns[&term - right.terms.data()]);
  };
  if (std::ranges::none_of(right.terms, matters)) return {add("semi_join = " + on), left.columns, left.terms};
  Table joined{.terms = left.terms};
  joined.terms.insert(joined.terms.end(), right.terms.begin(), right.terms.end());
  require_room(joined.terms.size(), atom);
  for (const std::optional<Term>& term : joined.terms) {
    std::string name = term && term->is_variable() && term->variable[0] != kAnonymous ? term->variable : "_";
    while (std::ranges::count(joined.columns, name) > 0) name += '_';
    joined.columns.push_back(name);
  }
  joined.name = add(fmt::format("join = {}, as = {}", on, list_text(joined.columns)));
  return joined;
}

std::string OpWriter::add_rule(const Rule& rule, const std::vector<std::string>& inputs, const JoinOrder& order) {
  Rule rest{rule.head, {}, rule.tests, rule.negated};
  for (auto step = order.rbegin(); step != order.rend(); ++step) rest.body.push_back(rule.body[step->atom]);
  Table table;
  const auto select = [&] {
    filter(table, rest.tests);
    exclude(table, rest);
  };
  if (order.empty()) {
    table.name = add("unit = true");
    select();
  }
  for (const JoinStep& step : order) {
    const Atom& atom = rule.body[step.atom];
    rest.body.pop_back();
    table = &step == order.data() ? table_of(atom, inputs[step.atom])
                                  : join(std::move(table), atom, inputs[step.atom], rest.variables());
    select();
    if (!rest.body.empty()) narrow(table, rest.variables());
    if (step.is_repetitive) table.name = add("union = " + list_text({table.name, table.name}));
  }
  std::vector<std::string> values;
  for (const ColumnType type : set_.relations.at(rule.head.relation).types) {
    const Term& term = rule.head.terms[values.size()];
    values.push_back(term.is_variable() ? table.text_of(term) : fmt::format("{}:{}", term.constant, name_of(type)));
  }
  return values == table.columns ? table.name
                                 : add(fmt::format("project = \"{}\", columns = {}", table.name, list_text(values)));
}

}  // namespace ptxtune::resident::rules
