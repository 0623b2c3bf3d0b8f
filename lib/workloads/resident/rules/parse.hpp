#pragma once

#include <map>
#include <string>
#include <vector>

#include "spec/node.hpp"
#include "workloads/resident/rules/datalog.hpp"
#include "workloads/resident/rules/literal.hpp"

namespace ptxtune::resident::rules {

/// Counted after alternatives and heads have been multiplied out. It keeps planning quick, whatever the text.
inline constexpr std::size_t kMaxPlainRules = 1 << 14;

/// What is written up to a full stop.
struct Clause {
  std::vector<Rule> rules;          ///< One for each head and each alternative of the body.
  std::map<std::string, int> uses;  ///< How often each variable is written.
};

/// In Soufflé's dialect, constants are added to `literals`, and a term's `constant` is its position there.
/// Throws InputError at the first thing that does not belong in a clause.
Clause read_clause(Lexer& lexer, std::vector<Literal>& literals);

/// Fails at the clause if it makes `count` rules too many.
void require_few_rules(std::size_t count, const Clause& clause);

/// A spec's `rules`, which are a string or a list of them.
std::vector<Clause> parse_rules(const spec::Node& text);

}  // namespace ptxtune::resident::rules
