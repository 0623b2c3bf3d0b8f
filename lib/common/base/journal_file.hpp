#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ptxtune {

/// A file that grows by one line at a time, so that a killed run loses at most the line that it was writing.
///
/// What the lines mean is the caller's business. It reads the file, cuts off what it cannot use, and then appends.
/// Lines reach the kernel at once, which is enough to outlive the process. They are synced within half a second, which
/// bounds what a power cut costs without a disk's delay for every candidate. Holding the file locks other runs out.
class JournalFile {
 public:
  /// Creates the file if need be. Throws InputError when another run holds it.
  explicit JournalFile(std::filesystem::path path);
  JournalFile(const JournalFile&) = delete;
  JournalFile& operator=(const JournalFile&) = delete;
  /// Removes the file if it is empty.
  ~JournalFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool empty() const { return bytes_ == 0; }
  void truncate(std::size_t bytes);
  void clear() { truncate(0); }
  /// All of `lines` or, on a full disk, none.
  void write(std::string_view lines);
  void sync_if_due();
  void sync();

 private:
  std::filesystem::path path_;
  Fd file_;
  std::size_t bytes_ = 0;
  Clock::time_point sync_due_ = Clock::time_point::max();
};

/// The lines of `bytes` without their ends. A last one that has no end was torn, and is left out.
std::vector<std::string_view> whole_lines(std::string_view bytes);

}  // namespace ptxtune
