#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace ptxtune {

struct SourceText {
  std::string name;
  std::string text;
};

/// Where something stands in a spec, for messages. Cheap to copy.
class Place {
 public:
  Place() = default;
  /// A place that has no line: "convolution.json: LocalSize.X".
  explicit Place(std::string name);
  /// Lines and columns count from 1, and a column is a character.
  Place(std::shared_ptr<const SourceText> source, std::uint32_t line, std::uint32_t column);

  /// For the place of a TOML string whose value is `value`: that of the value's byte number `offset`.
  [[nodiscard]] Place inside(std::string_view value, std::size_t offset) const;

  /// "spec.toml:12:3".
  [[nodiscard]] std::string name() const;
  /// The name and the message, then the line with a caret under the column.
  [[nodiscard]] std::string describe(std::string_view message) const;

  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}", describe(fmt::format(format, std::forward<Args>(args)...)));
  }

  /// Calls `action`, and puts this place on any InputError that it throws.
  template <typename Action>
  auto blame(const Action& action) const {
    try {
      return action();
    } catch (const InputError& error) {
      fail("{}", error.what());
    }
  }

 private:
  std::shared_ptr<const SourceText> source_;
  std::uint32_t line_ = 0;
  std::uint32_t column_ = 0;
};

}  // namespace ptxtune
