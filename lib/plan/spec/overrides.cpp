#include "spec/overrides.hpp"

#include "base/error.hpp"
#include "expr/evaluate.hpp"

namespace ptxtune::spec {

Settings parse_settings(const std::vector<std::string>& assignments) {
  Settings settings;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos || assignment.find_first_of("\n\r") != std::string::npos) {
      throw InputError("--set takes NAME=VALUE, such as n=1024, not '{}'", assignment);
    }
    settings[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return settings;
}

std::int64_t constant_setting(std::string_view name, std::string_view text) {
  try {
    return expr::evaluate(text, Constants{});
  } catch (const InputError& error) {
    throw InputError("--set {}={}: the constant takes an integer: {}", name, text, error.what());
  }
}

}  // namespace ptxtune::spec
