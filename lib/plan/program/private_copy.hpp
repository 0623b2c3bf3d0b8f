#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include <vector>
#include "base/temporary_folder.hpp"

namespace ptxtune::program {

/// A copy of a project's folder, to build and run in. Links around it stand for the rest of the file system, so that
/// paths such as ../common still lead somewhere.
class PrivateCopy {
 public:
  /// The neighbours are copied too. All paths are absolute, and lead through no link. Throws InputError when it holds
  /// too much.
  PrivateCopy(const std::filesystem::path& project, const std::vector<std::filesystem::path>& neighbours);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// For temporary files, which a compiler that is killed leaves behind.
  [[nodiscard]] const std::filesystem::path& scratch() const { return root_.path(); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  /// Where an absolute path of the user's lies here.
  [[nodiscard]] std::filesystem::path place_of(const std::filesystem::path& path) const;
  /// Gives a source file these bytes, wherever it lies. It is then newer than all that was built from it.
  void write(const std::filesystem::path& file, std::string_view bytes) const;

 private:
  void open_up(const std::filesystem::path& folder) const;
  void copy_in(const std::filesystem::path& original);
  void copy_contents(const std::filesystem::path& project);

  TemporaryFolder root_{"program"};
  std::filesystem::path folder_;
  std::uint64_t bytes_ = 0;
};

}  // namespace ptxtune::program
