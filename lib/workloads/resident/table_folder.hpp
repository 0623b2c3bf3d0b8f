#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ptxtune::resident {

/// A folder with a table for each relation. A table has the relation's name in any letter case, and any extension but
/// those of specs, programs and arrays. It may be gzipped.
class TableFolder {
 public:
  /// Throws InputError.
  explicit TableFolder(std::filesystem::path folder);

  [[nodiscard]] std::vector<std::string> files_for(const std::string& relation) const;
  /// Throws InputError unless there is just one.
  [[nodiscard]] std::filesystem::path table(const std::string& relation) const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::string> stems_;  ///< By file name.
};

}  // namespace ptxtune::resident
