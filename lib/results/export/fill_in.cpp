#include "export/fill_in.hpp"

#include <algorithm>
#include <stdexcept>

namespace ptxtune::ship {

std::string fill_in(std::string_view text, const Blanks& blanks) {
  std::string filled;
  for (std::size_t at = text.find('$'); at != text.npos; at = text.find('$')) {
    filled += text.substr(0, at);
    text.remove_prefix(at + 1);
    const auto blank =
        std::find_if(blanks.rbegin(), blanks.rend(), [&](const auto& one) { return text.starts_with(one.first); });
    if (blank == blanks.rend()) throw std::logic_error("nothing fills in $" + std::string(text.substr(0, 20)));
    filled += blank->second;
    text.remove_prefix(blank->first.size());
  }
  return filled += text;
}

}  // namespace ptxtune::ship
