#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "workloads/resident/rules/lexer.hpp"

namespace ptxtune::resident::rules {

/// A constant as Soufflé writes it. How it is stored depends on its column, and on all the other values.
struct Literal {
  enum class Form { kInteger, kUnsigned, kString };
  Form form = Form::kInteger;
  std::int64_t number = 0;
  std::string text;
};

/// "12", "-12", "+12", "0xc" or "0b1100". Empty for anything else, and beyond 64 bits.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// A string, or a number with perhaps a minus before it or a `u` after it.
Literal read_literal(Lexer& lexer);

}  // namespace ptxtune::resident::rules
