#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "export/table.hpp"

/// The choice of a kernel, as code that is both C99 and constexpr C++14. The header and the launcher share it.
namespace ptxtune::exporter {

/// What its declarations start with.
struct Linkage {
  std::string function;
  std::string table;
};

/// The code that gives a constant of the caller's problem.
using ConstantCode = std::function<std::string(const std::string& name)>;

/// What the rest calls. It needs float.h, limits.h and math.h.
std::string arithmetic_code(const Linkage& linkage);

/// Defines `int NAME_choose(int family, const long long* at)`, which gives a kernel's index or -1.
std::string chooser_code(const Table& table, const std::string& name, const Linkage& linkage);
/// Its `family`.
std::string family_code(const Table& table, const ConstantCode& constant);
/// The elements of its `at`.
std::string free_values_code(const Table& table, const ConstantCode& constant);

}  // namespace ptxtune::exporter
