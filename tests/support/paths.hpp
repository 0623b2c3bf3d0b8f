#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/temporary_folder.hpp"

namespace ptxtune::test {

/// The checkout; PTXTUNE_SOURCE_DIR overrides it, for test programs carried to another machine.
std::filesystem::path source_dir();
/// The folder that holds the built programs.
std::filesystem::path build_dir();
/// `../shared/data`, which users do not have: a test that reads it skips itself when it does not exist.
std::filesystem::path shared_data_dir();

class TempDir : public TemporaryFolder {
 public:
  TempDir() : TemporaryFolder("test") {}

  /// A path inside, as a string for command lines.
  std::string operator/(std::string_view name) const { return (path() / name).string(); }
  /// Writes a file inside and returns its path.
  std::string write(std::string_view name, std::string_view bytes) const;
};

}  // namespace ptxtune::test
