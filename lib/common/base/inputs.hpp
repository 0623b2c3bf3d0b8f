#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

/// What this process has read of the user's files. Nothing that it writes afterwards has more readers than those.
namespace ptxtune {

/// Who may use a file besides its owner.
class Audience {
 public:
  /// Everyone, for a path that is no regular file.
  static Audience of(const std::filesystem::path& path);
  /// Those who may read all that note_input() was given.
  static Audience of_inputs();

  /// Those who are in both.
  [[nodiscard]] Audience operator&(const Audience& other) const;
  bool operator==(const Audience&) const = default;
  /// For creating a file, before the umask.
  [[nodiscard]] mode_t mode() const { return mode_; }
  /// Takes everyone else's rights to an open file away.
  void impose_on(int fd) const;

 private:
  mode_t mode_ = 0666;
  std::optional<gid_t> group_;  ///< Set where it has rights that others lack.
};

/// Thread-safe, as is the next.
void note_input(const std::filesystem::path& path);
/// True for a file that note_input() was given, under any name.
bool is_input(const std::filesystem::path& path);
/// For a process that begins another job.
void forget_inputs();

}  // namespace ptxtune
