#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::exporter {

/// New text, without a line break, for some of a file's bytes.
struct Replacement {
  std::size_t offset = 0;
  std::size_t length = 0;
  std::string text;
};

/// One file's part of a patch for `patch -p1` and `git apply`. The replacements may not overlap. `remark` follows the
/// first hunk's line numbers.
std::string unified_diff(const std::string& path, std::string_view bytes, std::vector<Replacement> replacements,
                         std::string_view remark);

}  // namespace ptxtune::exporter
