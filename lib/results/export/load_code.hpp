#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// Collects the machine code of a launcher, and the statements that load it with templates/context.inc. Each function
/// gives the index of what it has added.
class LoadCode {
 public:
  /// A cubin is loaded once for each `owner`. A kernel that sets variables needs a module of its own.
  std::size_t add_module(const std::filesystem::path& cubin, std::optional<std::size_t> owner);
  std::size_t add_function(std::size_t module, const std::string& entry, const formulas::Launch& launch);
  /// With `bytes`, it is set as it is loaded.
  std::size_t add_variable(std::size_t module, const std::string& name, const std::optional<std::string>& bytes);

  [[nodiscard]] const std::string& arrays() const { return arrays_; }
  [[nodiscard]] const std::string& statements() const { return statements_; }
  [[nodiscard]] std::size_t modules() const { return modules_.size(); }
  [[nodiscard]] std::size_t functions() const { return functions_; }
  [[nodiscard]] std::size_t variables() const { return variables_; }

 private:
  std::map<std::filesystem::path, std::size_t> images_;
  std::map<std::pair<std::size_t, std::optional<std::size_t>>, std::size_t> modules_;
  std::size_t functions_ = 0;
  std::size_t variables_ = 0;
  std::string arrays_;
  std::string statements_;
};

}  // namespace ptxtune::exporter
