#include "base/config.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"

namespace ptxtune {

std::string to_string(const DimValue& value) {
  std::string text = std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
  if (std::holds_alternative<double>(value) && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::string config_text(const Config& config) {
  std::string text;
  for (const auto& [name, value] : config)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_string(value));
  return text;
}

std::string config_id(std::string_view kernel, const Config& config) {
  std::string message = fmt::format("launchbound.config.v1{0}{1}{0}", '\0', kernel);
  for (const auto& [name, value] : config) message += fmt::format("{}={}\n", name, to_string(value));
  return "c1-" + sha256_hex(message).substr(0, 16);
}

}  // namespace ptxtune
