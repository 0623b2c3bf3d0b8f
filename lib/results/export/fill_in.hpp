#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ptxtune::ship {

using Blanks = std::map<std::string_view, std::string>;

/// The text with each `$blank` replaced. The longest name that fits is taken, so `$name_sizes` is `$name` and `_sizes`.
std::string fill_in(std::string_view text, const Blanks& blanks);

}  // namespace ptxtune::ship
