#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The syntax of a compiler's command line.
namespace ptxtune::compile {

using Arguments = std::vector<std::string>;
using Spellings = std::initializer_list<std::string_view>;

/// The options whose value is a path, or several with commas between them.
inline const Spellings kIncludeFolder{"--include-path", "-I"};
inline const Spellings kSystemFolder{"--system-include", "-isystem"};
inline const Spellings kPreInclude{"--pre-include", "-include"};

/// As a shell splits it, but nothing is expanded.
Arguments shell_words(std::string_view command);

/// The value of the option at `index` if it has one of these spellings; a value that stands apart moves `index` on.
std::optional<std::string> option_value(const Arguments& options, std::size_t& index, Spellings spellings);

/// The paths in such a value. One that exists below `base` with its commas is taken whole.
Arguments paths_in(const std::string& value, const std::filesystem::path& base);

/// The options that decide the code. Files of options, which start from `base`, are read into them. Those that say
/// what to write are gone, and one for another tool is a single word, as in `-Xcompiler=-Wall`. Throws InputError.
Arguments deciding_options(const Arguments& written, const std::filesystem::path& base);

/// True for `-G` without `-dopt`, which turns optimisation off.
bool makes_debug_code(const Arguments& options);
bool makes_relocatable_code(const Arguments& options);

}  // namespace ptxtune::compile
