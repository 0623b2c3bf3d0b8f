#pragma once

#include <string>
#include <string_view>

namespace ptxtune::recording {

/// `ns::reduce` for any instance of that kernel's template, from its mangled name. Configurations share it.
std::string stem_of(const std::string& kernel);

/// True for a kernel's mangled name, its stem, the stem without namespaces, and either with its template arguments.
bool is_called(const std::string& kernel, std::string_view name);

}  // namespace ptxtune::recording
