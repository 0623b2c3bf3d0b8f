#include "spec/problems.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "formats/sweep.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

using Members = std::vector<const Node*>;

bool is_word(std::string_view text) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':' || c == ' '; };
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_') &&
         std::ranges::all_of(text, is_part);
}

bool is_expression(const std::string& text) {
  try {
    return !expr::Expression(text).text().empty();
  } catch (const InputError&) {
    return false;
  }
}

/// Text such as "f16" or "unsigned int" is a string. What names only constants is an expression.
bool is_string_constant(const Node& node, const Members& members) {
  if (!node.is<std::string>() || !is_word(node.string())) return false;
  const auto is_constant = [&](const std::string& name) {
    return std::ranges::any_of(members, [&](const Node* member) { return member->key == name; });
  };
  try {
    return !std::ranges::all_of(expr::Expression(node.string()).names(), is_constant);
  } catch (const InputError&) {
    return true;
  }
}

/// At the commas outside parentheses. The list may stand in square brackets, and a string in quotes.
std::vector<std::string> items_of_setting(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else if (c != '"' && c != '\'') {
      items.back() += c;
    }
  }
  for (std::string& item : items) item = std::string(trimmed(item));
  return items;
}

std::vector<DimValue> values_of_setting(const std::string& name, const std::string& text, bool takes_strings) {
  const std::vector<std::string> items = items_of_setting(text);
  std::vector<DimValue> values;
  for (const std::string& item : items) {
    // "1,000" is likelier to be a thousand than a one and a zero.
    if (!values.empty() && item.size() == 3 && item[0] == '0' && item[1] != 'x') {
      throw InputError("--set {}={}: a comma separates the values of a sweep; write a number without it", name, text);
    }
    if (takes_strings && !is_word(item))
      throw InputError("--set {}={}: the constant takes strings such as f16, not '{}'", name, text, item);
    values.push_back(takes_strings ? DimValue(item) : DimValue(constant_setting(name, item)));
  }
  return values;
}

/// What is tuned, without the range that may be stated beside it.
Node tuned_part(const Node& node) {
  if (!node.is<Node::Table>() || (node.find("tuned") == nullptr && node.find("range") == nullptr)) return node;
  node.allow_keys({"tuned", "range"});
  Node tuned = node.at("tuned");
  tuned.key = node.key;
  return tuned;
}

double float_value(const Node& node, const Settings& settings) {
  double value = node.number();
  if (!std::isfinite(value)) node.place.fail("'{}' takes a finite number", node.key);
  const auto setting = settings.find(node.key);
  if (setting == settings.end()) return value;
  const std::string_view text = trimmed(setting->second);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    throw InputError("--set {}={}: the constant takes one float, such as 1e-5", node.key, setting->second);
  return value;
}

Scope scope_after(const ListedProblem& before) {
  return {.constants = before.constants, .strings = before.strings, .floats = before.floats};
}

std::vector<DimValue> values_of_constant(const Node& node, const Members& members, const Settings& settings,
                                         const ListedProblem& before) {
  if (node.is<double>()) return {float_value(node, settings)};
  const Scope scope = scope_after(before);
  const std::vector<Node> items = node.one_or_many();
  if (items.empty()) node.place.fail("'{}' needs at least one value", node.key);
  const bool takes_strings = is_string_constant(items.front(), members);
  for (const Node& item : items) {
    if (item.is<double>())
      item.place.fail("a float is not swept, since a launcher's caller sets it; write {} = {}", node.key,
                      to_string(item.number()));
    if (items.size() > 1 && item.is<std::string>() && !is_word(item.string()) && !is_expression(item.string())) {
      item.place.fail(
          "'{}' is no integer expression, and a string constant holds only letters, digits, _, : and blanks",
          excerpt(item.string()));
    }
    if (is_string_constant(item, members) != takes_strings)
      item.place.fail("'{}' mixes strings and integers; give it values of one kind", node.key);
  }
  if (const auto setting = settings.find(node.key); setting != settings.end())
    return values_of_setting(node.key, setting->second, takes_strings);
  if (node.is<Node::Table>()) return read_progression(node, scope);
  std::vector<DimValue> values;
  values.reserve(items.size());
  for (const Node& item : items)
    values.push_back(takes_strings ? DimValue(item.string()) : DimValue(scope.constant(item)));
  return values;
}

void require_room(std::size_t problems, const Place& place) {
  if (problems > kMaxProblems)
    place.fail("this makes more problems than a sweep's limit of {}; list the chosen ones as [[problems]]",
               kMaxProblems);
}

void require_room_for_constant(std::size_t constants, const Node& next) {
  constexpr std::size_t kMaxConstants = 1024;
  if (constants == kMaxConstants)
    next.key_place.fail("a problem has at most {} constants; put long lists of numbers in a buffer", kMaxConstants);
}

std::vector<ListedProblem> product_of(const Members& members, const Settings& settings, double weight) {
  std::vector<ListedProblem> problems{{.weight = weight}};
  for (const Node* member : members) {
    for (const ListedProblem& before : std::exchange(problems, {})) {
      for (const DimValue& value : values_of_constant(tuned_part(*member), members, settings, before)) {
        ListedProblem& problem = problems.emplace_back(before);
        if (std::holds_alternative<double>(value)) problem.floats[member->key] = value;
        if (std::holds_alternative<std::int64_t>(value) && member->is<std::string>() &&
            !settings.contains(member->key)) {
          if (Term term = scope_after(before).formula(*member); !term.names().empty())
            problem.derived.push_back({member->key, std::move(term)});
        }
        if (const auto* integer = std::get_if<std::int64_t>(&value)) problem.constants[member->key] = *integer;
        if (std::holds_alternative<std::string>(value)) problem.strings[member->key] = value;
        require_room(problems.size(), member->place);
      }
    }
  }
  return problems;
}

/// A table's constants take the places of those in `[problem]`. Its others come first, for those to use.
Members with_table(Members members, const Node& table) {
  Members own;
  for (const Node& member : table.members()) {
    const auto shared = std::ranges::find(members, member.key, &Node::key);
    if (member.key == "weight" && shared != members.end())
      member.key_place.fail("'weight' is a problem's weight here, and a constant of [problem]; rename the constant");
    if (shared != members.end()) {
      *shared = &member;
    } else if (member.key != "weight") {
      require_room_for_constant(members.size() + own.size(), member);
      own.push_back(&member);
    }
  }
  members.insert(members.begin(), own.begin(), own.end());
  return members;
}

double weight_of(const Node& table) {
  const Node* weight = table.find("weight");
  if (weight == nullptr) return 1;
  if (!(weight->number() > 0) || !std::isfinite(weight->number()))
    weight->place.fail("'weight' takes a number above 0");
  return weight->number();
}

const char* kind_of(const DimValue& value) {
  return std::holds_alternative<std::string>(value) ? "a string"
         : std::holds_alternative<double>(value)    ? "a float"
                                                    : "an integer";
}

void require_alike(const ProblemValues& first, const ProblemValues& own, const Place& place) {
  for (const auto& [name, value] : first) {
    if (!own.contains(name)) place.fail("this problem lacks '{}'; give it one, or a default under [problem]", name);
    if (own.at(name).index() != value.index())
      place.fail("'{}' is {} in one problem and {} in another", name, kind_of(value), kind_of(own.at(name)));
    if (std::holds_alternative<double>(value) && own.at(name) != value)
      place.fail("a float is not swept, since a launcher's caller sets it; give '{}' one value, under [problem]", name);
  }
  for (const auto& constant : own) {
    if (!first.contains(constant.first))
      place.fail("the first problem lacks '{}'; give it one, or a default under [problem]", constant.first);
  }
}

/// A constant that some problem gives in another way is as free as any. One text may give several terms, as strings are
/// worked in.
void keep_common_derived(std::vector<ListedProblem>& problems) {
  std::vector<formulas::NamedTerm> common = problems.front().derived;
  for (const ListedProblem& problem : problems) {
    std::erase_if(common, [&](const formulas::NamedTerm& first) {
      const auto own = std::ranges::find(problem.derived, first.name, &formulas::NamedTerm::name);
      return own == problem.derived.end() ||
             (own->value.text() != first.value.text() && own->value.place.name() != first.value.place.name());
    });
  }
  for (ListedProblem& problem : problems) {
    std::erase_if(problem.derived, [&](const formulas::NamedTerm& own) {
      return std::ranges::count(common, own.name, &formulas::NamedTerm::name) == 0;
    });
  }
}

/// `members` are all the constants that the spec writes, in any table.
std::vector<ProbedRange> ranges_of(const std::vector<ListedProblem>& problems, const Members& members) {
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> stated;
  for (const Node* member : members) {
    const Node* range = member->is<Node::Table>() ? member->find("range") : nullptr;
    if (range == nullptr) continue;
    if (!problems.front().constants.contains(member->key)) range->key_place.fail("only an integer has a 'range'");
    if (!range->is<Node::Array>() || range->items().size() != 2)
      range->place.fail("'range' takes [least, most], such as [1, 65536]");
    const std::int64_t least = Scope().constant(range->items()[0], 1);
    stated[member->key] = {least, Scope().constant(range->items()[1], least)};
  }
  std::vector<ProbedRange> ranges;
  for (const auto& constant : problems.front().constants) {
    std::vector<std::int64_t> tuned;
    tuned.reserve(problems.size());
    for (const ListedProblem& problem : problems) tuned.push_back(problem.constants.at(constant.first));
    if (const auto own = stated.find(constant.first); own != stated.end()) {
      ranges.push_back(range_to_probe(constant.first, tuned, own->second.first, own->second.second));
    } else if (std::ranges::count(tuned, constant.second) < std::ssize(tuned)) {
      ranges.push_back(range_to_probe(constant.first, tuned, 1, constant.second));
    }
  }
  return ranges;
}

}  // namespace

ProblemValues ListedProblem::values() const {
  ProblemValues all = strings;
  all.insert(floats.begin(), floats.end());
  all.insert(constants.begin(), constants.end());
  return all;
}

std::vector<ListedProblem> list_problems(const Node& root, const Settings& settings) {
  Members shared;
  if (const Node* table = root.find("problem")) {
    if (table->is<Node::Array>()) table->key_place.fail("several problems are written as [[problems]], with an s");
    for (const Node& member : table->members()) {
      require_room_for_constant(shared.size(), member);
      shared.push_back(&member);
    }
  }
  const Node* listed = root.find("problems");
  const std::vector<Node> tables = listed != nullptr ? listed->one_or_many() : std::vector{Node{.place = root.place}};
  if (tables.empty()) root.at("problems").place.fail("'problems' needs at least one table");

  std::vector<ListedProblem> problems;
  for (const Node& table : tables) {
    for (ListedProblem& problem : product_of(with_table(shared, table), settings, weight_of(table))) {
      if (!problems.empty()) require_alike(problems.front().values(), problem.values(), table.place);
      const auto same = std::ranges::find(problems, problem.values(), &ListedProblem::values);
      if (same != problems.end()) same->weight = std::max(same->weight, problem.weight);
      if (same == problems.end()) problems.push_back(std::move(problem));
      require_room(problems.size(), table.place);
    }
  }
  for (const Node& table : tables) {
    for (const Node& member : table.members()) shared.push_back(&member);
  }
  keep_common_derived(problems);
  const std::vector<ProbedRange> ranges = ranges_of(problems, shared);
  for (ListedProblem& problem : problems) problem.ranges = ranges;
  return problems;
}

}  // namespace ptxtune::spec
