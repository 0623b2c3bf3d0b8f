#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "export/c_terms.hpp"
#include "export/table.hpp"

/// The choice of a kernel, as code that is both C99 and constexpr C++14. The header and the launcher share it.
///
/// A call is described by its family and an array, `at`. That holds the free constants, the derived ones as the caller
/// gave them, each buffer's alignment, and last whether the floats are the tuned ones.
namespace ptxtune::exporter {

/// What its declarations start with, and how else the languages differ.
struct Linkage {
  const char* function;
  const char* table;
  const char* none;  ///< A null pointer.
};

/// The code that gives a constant of the caller's problem.
using ConstantCode = std::function<std::string(const std::string& name)>;
/// The code that gives the alignment of the buffer with this index. No kernel needs more than `enough`.
using AlignmentCode = std::function<std::string(std::size_t buffer, std::uint32_t enough)>;

/// What the rest calls. It needs float.h, limits.h and math.h.
std::string arithmetic_code(const Linkage& linkage);

/// Defines `NAME_lacks` and `NAME_choose` of templates/choose.inc.
std::string chooser_code(const Table& table, const std::string& name, const Linkage& linkage);
/// Its `family`, which is -1 where there is none.
std::string family_code(const Table& table, const ConstantCode& constant);
/// The elements of its `at`.
std::vector<std::string> description_code(const Table& table, const ConstantCode& constant,
                                          const AlignmentCode& alignment, const std::string& has_tuned_floats);

}  // namespace ptxtune::exporter
