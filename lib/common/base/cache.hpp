#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ptxtune {

/// Bytes by key, in files that several runs may share. A damaged, missing or unwritable cache only costs time.
class Cache {
 public:
  /// An empty path keeps nothing.
  explicit Cache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `key` is a fingerprint, and names the file. An entry carries its key, and is found under no other.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view bytes) const;
  /// Removes the entries that are more than 30 days old, and looks at most once a day.
  void trim() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace ptxtune
