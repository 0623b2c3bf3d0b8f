#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "base/temporary_folder.hpp"

namespace ptxtune::compile {

/// Some of the user's files with other text, in a temporary tree that is laid out as the real one. Every relative
/// `#include` and option then finds what it would, and messages name the files as the user does.
class PrivateCopy {
 public:
  /// Makes this absolute path lead to the file's copy, also through links and "..".
  void add_route(const std::filesystem::path& file);
  /// `file` leads through no link.
  void add_file(const std::filesystem::path& file, std::string_view text);
  /// Call it last. The rest of these folders, and of each that has a file, become links to the real ones.
  void complete(const std::set<std::filesystem::path>& folders);

  [[nodiscard]] std::filesystem::path place_of(const std::filesystem::path& real) const;
  /// Turns the paths in `text` that lead into the copy into the real ones.
  void name_real_files(std::string& text) const;

 private:
  void add_folder(const std::filesystem::path& real);

  TemporaryFolder root_{"source"};
  std::set<std::filesystem::path> filled_;  ///< The real folders that have a file here.
};

}  // namespace ptxtune::compile
