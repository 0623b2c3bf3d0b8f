#pragma once

#include <filesystem>
#include <optional>

#include "base/temporary_folder.hpp"

namespace ptxtune::supervisor {

/// Where workers keep machine code: in the user's cache, or for this run only where that cannot be written.
class CubinFolder {
 public:
  CubinFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<TemporaryFolder> temporary_;
};

}  // namespace ptxtune::supervisor
