#include "base/pinned_files.hpp"

#include <sys/stat.h>

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"

namespace ptxtune {
namespace {

[[noreturn]] void refuse_other_version(const fs::path& file, std::string_view what) {
  throw InputError(
      "{}: the file {} while this run was using it. No result was made from that; run the same command again once it "
      "is as it should be",
      file.lexically_normal().string(), what);
}

}  // namespace

PinnedFiles::Stamp PinnedFiles::stamp_of(const fs::path& file) {
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return {};
  return {status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec, status.st_size,
          static_cast<std::int64_t>(status.st_ino)};
}

PinnedFiles::Pin& PinnedFiles::pin(const fs::path& file) {
  std::unique_lock lock(mutex_);
  if (const auto known = pins_.find(file.native()); known != pins_.end()) return known->second;
  lock.unlock();
  const Stamp stamp = stamp_of(file);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(stamp[0]);
  // A time in the future comes from another machine's clock, and says nothing.
  Pin first{.stamp = stamp, .written = age.count() < 0 ? Clock::time_point::min() : Clock::now() - age};
  first.fingerprint = fingerprint_file(file);
  lock.lock();
  return pins_.try_emplace(file.native(), std::move(first)).first->second;
}

const std::string& PinnedFiles::fingerprint(const fs::path& file) { return pin(file).fingerprint; }

void PinnedFiles::require_version(const fs::path& file, std::string_view bytes) {
  if (ptxtune::fingerprint(bytes) != fingerprint(file)) refuse_other_version(file, "changed");
}

Clock::time_point PinnedFiles::last_written(const fs::path& file) {
  const Stamp stamp = stamp_of(file);
  if (stamp == Stamp{}) refuse_other_version(file, "went missing");
  Pin& pinned = pin(file);
  const std::lock_guard lock(mutex_);
  if (stamp == pinned.stamp) return pinned.written;
  if (fingerprint_file(file) != pinned.fingerprint) refuse_other_version(file, "changed");
  // It is the same again, but it may have been read while it was not.
  pinned.stamp = stamp;
  return pinned.written = Clock::now();
}

bool PinnedFiles::were_steady(const std::vector<fs::path>& files, Clock::time_point since, int attempt) {
  constexpr int kMostAttempts = 4;
  bool steady = true;
  for (const fs::path& file : files) {
    if (last_written(file) < since) continue;
    if (attempt == kMostAttempts) refuse_other_version(file, "was written again and again");
    steady = false;
  }
  return steady;
}

}  // namespace ptxtune
