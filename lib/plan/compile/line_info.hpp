#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::compile {

/// Makes the paths of `.file` directives relative to the first of `roots` that holds them, or else to roots[0], and
/// drops their time stamps.
std::string with_relative_files(std::string_view ptx, const std::vector<std::filesystem::path>& roots);

/// The PTX without what `-lineinfo` added. It assembles faster, and stays the same when only comments are edited.
std::string without_line_info(std::string_view ptx);

}  // namespace ptxtune::compile
