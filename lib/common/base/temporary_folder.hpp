#pragma once

#include <filesystem>
#include <string_view>

namespace ptxtune {

/// A new folder under TMPDIR, which is removed with this object.
class TemporaryFolder {
 public:
  /// `purpose` becomes part of its name.
  explicit TemporaryFolder(std::string_view purpose);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ptxtune
