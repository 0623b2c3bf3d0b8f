#pragma once

#include <string_view>

#include "workloads/resident/rules/lexer.hpp"

/// What other Datalogs have and these rules lack, by name.
namespace ptxtune::resident::rules {

/// "; " and what to do about a token that was not expected, or "".
std::string_view hint_for(std::string_view token, Dialect dialect);

/// Fails if the word at hand is one that Soufflé keeps for something that is not supported.
void refuse_reserved_word(const Lexer& lexer);

}  // namespace ptxtune::resident::rules
