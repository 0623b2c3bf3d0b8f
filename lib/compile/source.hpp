#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/directives.hpp"
#include "compile/toolkit.hpp"
#include "input/text_file.hpp"

namespace ptxtune::compile {

/// A source file and all that it may include, read once for all of its variants.
struct Source {
  std::filesystem::path folder;
  std::string name;
  std::string text;
  std::vector<std::string> options;             ///< With include paths relative to `folder`.
  std::optional<std::uint32_t> register_limit;  ///< From `--maxrregcount`.

  std::string digest;  ///< Of every header that it may include.
  /// It includes a file that only the preprocessor can name, so `digest` and `words` are not complete.
  bool open_ended = false;
  bool pastes_tokens = false;
  bool uses_toolkit = false;
  Words words;  ///< The identifiers in the user's own files and options.

  /// By name, the text of each stand-in that is needed, and of each header of the toolkit that the user's files name.
  std::map<std::string, std::string> system_headers;
  /// By name, the text of each header of the user that NVRTC could not read from its file: see needs_decoding().
  std::map<std::string, std::string> decoded_headers;
  std::map<std::filesystem::path, std::filesystem::file_time_type> user_headers;

  /// False when the source cannot be using this identifier.
  [[nodiscard]] bool may_use(std::string_view word) const;
  /// True when the user's options ask for line information.
  [[nodiscard]] bool keeps_line_info() const;
  /// True when a header was saved after it was read.
  [[nodiscard]] bool changed() const;
};

/// Relative include paths among the options start from `options_folder`. `preamble` is source that comes before the
/// file.
Source read_source(const std::filesystem::path& file, const std::vector<std::string>& options,
                   const std::filesystem::path& options_folder, std::string_view preamble, const Toolkit& toolkit);

}  // namespace ptxtune::compile
