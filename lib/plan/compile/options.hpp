#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compile/command_line.hpp"
#include "compile/toolkit.hpp"

namespace ptxtune::compile {

/// A file whose device code may define what a relocatable source only declares.
struct LinkedFile {
  std::filesystem::path file;
  Arguments options;
  std::filesystem::path options_folder;
};

/// A user's compiler options, sorted by who takes them.
struct Options {
  Arguments passed;  ///< For the compiler as they are, with paths relative to the source's folder.
  std::vector<std::filesystem::path> include_folders;  ///< Without the toolkit's, which are searched anyway.
  /// From `-isystem`, and not among `passed`. They are searched after the toolkit's own headers, and before its CCCL.
  std::vector<std::filesystem::path> system_folders;
  std::vector<std::string> pre_includes;        ///< From `-include`; they are among `passed` too.
  std::optional<std::uint32_t> register_limit;  ///< From `--maxrregcount`.
  Arguments ptxas;                              ///< From `-Xptxas`.
  std::vector<std::string> architectures;       ///< From `-arch` and `-gencode`, which a plan's own overrides.
  std::vector<LinkedFile> linked;               ///< The `.cu` files among them, which get the same options.

  /// True when one that is passed starts with one of these.
  [[nodiscard]] bool has(Spellings spellings) const;
  [[nodiscard]] bool debugs() const { return has({"-G", "--device-debug"}); }
  [[nodiscard]] bool asks_for_lines() const { return debugs() || has({"-lineinfo", "--generate-line-info"}); }
};

/// Relative paths in `written` start from `base`. Throws InputError.
Options sort_options(const Arguments& written, const std::filesystem::path& base,
                     const std::filesystem::path& source_folder, const Toolkit& toolkit);

/// From the value of `--maxrregcount`, where 0 is no limit. Throws InputError.
std::optional<std::uint32_t> register_limit_of(const std::string& text);

}  // namespace ptxtune::compile
