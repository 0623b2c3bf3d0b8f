#pragma once

#include <fmt/format.h>

#include <concepts>
#include <map>
#include <string>
#include <string_view>
#include <utility>

/// Generated code comes from the files in templates/. A line `%% NAME` starts a piece there, and what follows the name
/// is a comment. In a piece, `${blank}` is filled in.
namespace ptxtune::exporter {

/// Text, or a number's.
struct Blank : std::string {
  Blank() = default;
  Blank(std::string text) : std::string(std::move(text)) {}
  Blank(const char* text) : std::string(text) {}
  template <std::integral Number>
  Blank(Number number) : std::string(fmt::format("{}", number)) {}
};

using Blanks = std::map<std::string_view, Blank>;

/// Whole lines. Throws std::logic_error for an unknown piece, and for a blank without a value.
std::string fill_in(std::string_view piece, const Blanks& blanks = {});

}  // namespace ptxtune::exporter
