#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "export/measured_code.hpp"
#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// Collects the machine code of a launcher, and the statements that load it with templates/context.inc. Each function
/// gives the index of what it has added.
class LoadCode {
 public:
  /// What follows is for another GPU. A context loads the code of only one, so the indexes start again.
  void begin_target(Code code);
  /// Code is loaded once for each `owner`. A kernel that sets variables needs a module of its own.
  std::size_t add_module(const LaunchCode& code, std::optional<std::size_t> owner);
  std::size_t add_function(std::size_t module, const std::string& entry, const formulas::Launch& launch);
  /// With `bytes`, it is set as it is loaded.
  std::size_t add_variable(std::size_t module, const std::string& name, const std::optional<std::string>& bytes);

  [[nodiscard]] const std::string& arrays() const { return arrays_; }
  /// Of the present target.
  [[nodiscard]] const std::string& statements() const { return statements_; }
  /// The most that any target has.
  [[nodiscard]] std::size_t modules() const { return std::max(modules_.size(), most_modules_); }
  [[nodiscard]] std::size_t functions() const { return std::max(functions_, most_functions_); }
  [[nodiscard]] std::size_t variables() const { return std::max(variables_, most_variables_); }

 private:
  Code code_ = Code::kCubin;
  std::size_t most_modules_ = 0;
  std::size_t most_functions_ = 0;
  std::size_t most_variables_ = 0;
  std::map<std::filesystem::path, std::size_t> images_;
  std::map<std::pair<std::size_t, std::optional<std::size_t>>, std::size_t> modules_;
  std::size_t functions_ = 0;
  std::size_t variables_ = 0;
  std::string arrays_;
  std::string statements_;
};

}  // namespace ptxtune::exporter
