#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::spec {

/// `--set NAME=VALUE`, by name.
using Settings = std::map<std::string, std::string, std::less<>>;

/// What the command line changes in a spec.
struct Overrides {
  Settings settings;
  std::optional<std::filesystem::path> input;
  std::optional<std::string> arch;
  std::optional<std::string> compiler;  ///< One of compile::choice_names().
};

/// The last setting of a name counts.
Settings parse_settings(const std::vector<std::string>& assignments);
/// The value of a setting that changes a constant: an integer, or an expression without names.
std::int64_t constant_setting(std::string_view name, std::string_view text);

}  // namespace ptxtune::spec
