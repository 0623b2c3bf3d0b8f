#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// A `long long` for C and C++.
std::string c_integer(std::int64_t number);

/// Spells terms in C, with the functions of templates/arithmetic.inc. The code needs `at`, the array of the free
/// constants, and `int* bad`. Each function throws InputError for an unknown name, and for a string that is still
/// compared.
class CTerms {
 public:
  explicit CTerms(const std::vector<std::string>& free_constants);
  /// Lets terms read one more integer, unless a constant has its name.
  void add_name(const std::string& name, const std::string& code) { names_.emplace(name, code); }
  void add_float(const std::string& name, const std::string& code) { floats_.emplace(name, code); }

  [[nodiscard]] std::string integer(const formulas::Term& term) const;
  [[nodiscard]] std::string real(const formulas::Term& term) const;
  [[nodiscard]] std::string truth(const formulas::Term& term) const;

 private:
  std::map<std::string, std::string> names_;
  std::map<std::string, std::string> floats_;
};

}  // namespace ptxtune::exporter
