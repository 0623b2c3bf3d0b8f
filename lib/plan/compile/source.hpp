#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned_files.hpp"
#include "compile/knob_macros.hpp"
#include "compile/options.hpp"
#include "compile/private_copy.hpp"
#include "compile/steps.hpp"
#include "compile/tokens.hpp"
#include "input/text_file.hpp"

namespace ptxtune::compile {

inline constexpr std::uint64_t kMaxSourceBytes = std::uint64_t{64} << 20U;

/// A source file and all that it may include, read once for all of its variants.
struct Source {
  std::filesystem::path folder;
  std::string name;
  std::string text;
  bool was_decoded = false;  ///< `text` is not what a compiler would read from the file: see as_code().
  Options options;
  KnobMacros knobs;
  std::unique_ptr<PrivateCopy> copy;  ///< Of its files, with those macros in them; null where none has a knob.
  std::shared_ptr<const std::vector<LinkedFile>> project_files;  ///< Null, or more files that it may be linked with.
  bool is_linked_in = false;                                     ///< It is such a file itself.

  std::string digest;  ///< Of its name, its text, the options that are passed, and every header that it may include.
  /// It includes a file that only the preprocessor can name, so `digest`, `words` and `uses` are not complete.
  bool open_ended = false;
  bool pastes_tokens = false;
  bool uses_toolkit = false;
  Words words;    ///< The identifiers in the user's own files and options.
  NameUses uses;  ///< Likewise.

  /// By name, the text of each stand-in that is needed, and of each header of the toolkit that the user's files name.
  std::map<std::string, std::string> system_headers;
  std::vector<std::filesystem::path> user_headers;
  Words missing_headers;  ///< Named by an #include, and in no folder of the user's or the toolkit's.

  /// What compiling it has shown. Threads share this.
  struct Learnt {
    std::atomic<bool> sharing_changes_code{false};
    std::mutex mutex;                                                       ///< For the rest.
    std::map<std::string, Steps> steps;                                     ///< nvcc's, by architecture.
    std::map<std::filesystem::path, std::shared_ptr<const Source>> linked;  ///< Those that have been read.
  };
  std::unique_ptr<Learnt> learnt = std::make_unique<Learnt>();
  std::shared_ptr<PinnedFiles> pinned;  ///< The versions of its files, which all sources of a run share.

  /// Where a compiler runs: `folder`, or its place in the copy.
  [[nodiscard]] std::filesystem::path working_folder() const { return copy ? copy->place_of(folder) : folder; }
  /// `options.system_folders` as a compiler is given them.
  [[nodiscard]] std::vector<std::string> system_folders() const;
  /// False when the source cannot be using this identifier.
  [[nodiscard]] bool may_use(std::string_view word) const;
  /// Of the pinned contents of files that a compiler read. Empty when one is gone.
  [[nodiscard]] std::optional<std::string> digest_of(const std::vector<std::string>& files) const;
};

/// Relative paths among the options start from `options_folder`. `preamble` is source that comes before the file.
Source read_source(const std::filesystem::path& file, const std::vector<std::string>& options,
                   const std::filesystem::path& options_folder, std::string_view preamble, const Toolkit& toolkit,
                   std::shared_ptr<PinnedFiles> pinned = std::make_shared<PinnedFiles>(),
                   std::span<const Knob> knobs = {});

}  // namespace ptxtune::compile
