#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"
#include "compile/tokens.hpp"
#include "formats/knob.hpp"

/// Finds the `#define`, `constexpr`, `const` and enumerator definitions that dimensions override.
namespace ptxtune::compile {

/// By the paths alone. A folder lies in itself.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

/// `sources`, and the project's own headers that they include, directly or not. Paths are absolute and normal, and
/// lead through no link. Relative paths among the options start from `options_folder`.
std::vector<std::filesystem::path> project_files(std::span<const std::filesystem::path> sources,
                                                 std::span<const std::string> options,
                                                 const std::filesystem::path& options_folder = ".");

/// A definition that no dimension can override.
struct Obstacle {
  std::string name;
  std::string reason;  ///< Starts with the file and the line.
};

struct KnobSurvey {
  std::vector<Knob> knobs;
  std::vector<Knob> dormant;  ///< In branches that need a macro which nothing defines, or one that an option does.
  std::vector<Obstacle> obstacles;
};

/// Every definition of one of `names` in `files`. The `-D` among the options decide which branches count.
KnobSurvey survey_knobs(std::span<const std::filesystem::path> files, std::span<const std::string> names,
                        std::span<const std::string> options = {});

/// The survey's knobs, and the dormant ones of a name that has no other, for a build may define more than `options`.
/// Throws InputError for a name that has only obstacles, and warns of the other obstacles.
std::vector<Knob> find_knobs(std::span<const std::filesystem::path> files, std::span<const std::string> names,
                             std::span<const std::string> options = {});

/// The bytes of one file with these changes to it. Its lines keep their numbers. Throws InputError when a knob is gone.
std::string with_changes(std::string bytes, std::span<const KnobChange> changes);

/// The new text of each file that `config` changes.
std::map<std::filesystem::path, std::string> overridden(std::span<const Knob> knobs, const Config& config);

}  // namespace ptxtune::compile
