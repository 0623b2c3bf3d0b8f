#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What a C++ file mentions, found without preprocessing it: every branch of an `#if` counts.
namespace ptxtune::compile {

struct Include {
  std::string name;  ///< Empty when a macro gives it.
  bool quoted = false;
  bool operator==(const Include&) const = default;
};

/// Each `#include` and `__has_include`.
std::vector<Include> find_includes(std::string_view text);

/// The names in the `#include <...>` lines that come before anything but comments.
std::vector<std::string> leading_includes(std::string_view text);

}  // namespace ptxtune::compile
