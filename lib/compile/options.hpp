#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compile/toolkit.hpp"

namespace ptxtune::compile {

using Spellings = std::initializer_list<std::string_view>;

/// The options whose value is a path.
inline const Spellings kIncludeFolder{"--include-path", "-I", "--system-include", "-isystem"};
inline const Spellings kPreInclude{"--pre-include", "-include"};

/// A user's compiler options, sorted by who takes them.
struct Options {
  std::vector<std::string> passed;  ///< For the compiler as they are, with paths relative to the source's folder.
  std::vector<std::filesystem::path> include_folders;  ///< Without the toolkit's, which are searched anyway.
  std::vector<std::string> pre_includes;               ///< From `-include`; they are among `passed` too.
  std::optional<std::uint32_t> register_limit;         ///< From `--maxrregcount`.
  std::vector<std::string> ptxas;                      ///< From `-Xptxas`.
  std::vector<std::string> architectures;              ///< From `-arch` and `-gencode`, which a plan's own overrides.

  /// True when one that is passed starts with one of these.
  [[nodiscard]] bool has(Spellings spellings) const;
  [[nodiscard]] bool debugs() const { return has({"-G", "--device-debug"}); }
  [[nodiscard]] bool asks_for_lines() const { return debugs() || has({"-lineinfo", "--generate-line-info"}); }
};

/// Relative paths in `written` start from `base`. Throws InputError.
Options sort_options(const std::vector<std::string>& written, const std::filesystem::path& base,
                     const std::filesystem::path& source_folder, const Toolkit& toolkit);

/// The value of the option at `index` if it has one of these spellings; a value that stands apart moves `index` on.
std::optional<std::string> option_value(const std::vector<std::string>& options, std::size_t& index,
                                        Spellings spellings);

}  // namespace ptxtune::compile
