#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace ptxtune {

/// Holds a run to one version of each file: the one that it first asked about. Thread-safe.
class PinnedFiles {
 public:
  /// The fingerprint_file() of that version.
  const std::string& fingerprint(const std::filesystem::path& file);

  /// Throws InputError unless these bytes, read from the file, are that version.
  void require_version(const std::filesystem::path& file, std::string_view bytes);
  /// Calls `work`, which reads files and returns their paths, until none of them was written while it ran. Throws
  /// InputError, naming the file, when one is gone or is no longer that version.
  template <typename Work>
  void read_steadily(const Work& work) {
    for (int attempt = 1;; ++attempt) {
      const Clock::time_point began = Clock::now();
      if (were_steady(work(), began, attempt)) return;
    }
  }

 private:
  /// What changes whenever a file is written or replaced. Zeros for one that is gone.
  using Stamp = std::array<std::int64_t, 3>;
  struct Pin {
    std::string fingerprint;
    Stamp stamp;
    Clock::time_point written;  ///< No later than this, as far as is known.
  };

  static Stamp stamp_of(const std::filesystem::path& file);
  Pin& pin(const std::filesystem::path& file);
  bool were_steady(const std::vector<std::filesystem::path>& files, Clock::time_point since, int attempt);
  Clock::time_point last_written(const std::filesystem::path& file);

  std::mutex mutex_;
  std::map<std::string, Pin> pins_;
};

}  // namespace ptxtune
