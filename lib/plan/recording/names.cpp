#include "recording/names.hpp"

#include <cxxabi.h>

#include <charconv>
#include <cstdlib>
#include <memory>

namespace ptxtune::recording {
namespace {

/// Without the return type, the parameters and blanks. The demangler gives up on very long names.
std::string with_template_arguments(const std::string& kernel) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(kernel.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return kernel;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = demangled.get(); !rest.empty(); rest.remove_prefix(1)) {
    while (rest.starts_with(kUnnamed)) rest.remove_prefix(kUnnamed.size());
    const char next = rest.front();
    if (depth == 0 && next == '(') break;
    if (depth == 0 && next == ' ') name.clear();
    if (next != ' ') name += next;
    depth += next == '<' ? 1 : next == '>' ? -1 : 0;
  }
  return name;
}

}  // namespace

/// A mangled name starts with its parts, each after its length: _ZN2ns6reduceI... or _Z6reduceI...
std::string stem_of(const std::string& kernel) {
  if (!kernel.starts_with("_Z")) return kernel;
  const bool is_nested = kernel.starts_with("_ZN");
  std::string stem;
  for (std::string_view rest = std::string_view(kernel).substr(is_nested ? 3 : 2); is_nested || stem.empty();) {
    if (rest.starts_with('L')) rest.remove_prefix(1);
    std::size_t length = 0;
    rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), length).ptr - rest.data());
    if (length == 0 || length > rest.size()) break;
    if (!rest.starts_with("_GLOBAL__N") && !rest.starts_with("_INTERNAL_"))
      stem.append(stem.empty() ? "" : "::").append(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return stem.empty() ? kernel : stem;
}

bool is_called(const std::string& kernel, std::string_view name) {
  std::string wanted(name);
  std::erase(wanted, ' ');
  const std::string own = wanted.ends_with('>') ? with_template_arguments(kernel) : stem_of(kernel);
  return kernel == wanted || own == wanted || own.ends_with("::" + wanted);
}

}  // namespace ptxtune::recording
