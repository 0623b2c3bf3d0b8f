#include "compile/register_limit.hpp"

#include <fmt/format.h>

namespace ptxtune::compile {

std::string with_register_limit(std::string_view ptx, std::uint32_t registers) {
  constexpr std::string_view kEntry = ".entry ";
  std::string result;
  for (std::size_t entry = 0; (entry = ptx.find(kEntry)) != ptx.npos;) {
    const std::size_t end = ptx.find_first_of("{;", entry);
    if (end == ptx.npos) break;
    const std::string_view heading = ptx.substr(entry, end - entry);
    const auto has = [&](std::string_view directive) { return heading.find(directive) != heading.npos; };
    result += ptx.substr(0, end);
    if (ptx[end] == '{' && !has(".maxnreg") && !has(".maxntid") && !has(".reqntid"))
      result += fmt::format(".maxnreg {}\n", registers);
    ptx.remove_prefix(end);
  }
  return result += ptx;
}

}  // namespace ptxtune::compile
