#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ptxtune::draft {

/// Relative paths start from the working folder, and go into the draft as they are.
struct Request {
  std::filesystem::path source;
  std::optional<std::string> entry;
  std::vector<std::string> options;
  std::optional<std::filesystem::path> compile_commands;
};

/// A TOML spec for a kernel of the source. What only its author knows has a stand-in value, marked with TODO.
/// Throws InputError, listing the kernels, unless the request picks exactly one.
std::string draft_spec(const Request& request);

}  // namespace ptxtune::draft
