#include "base/journal_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"

namespace ptxtune {
namespace {

constexpr double kSyncDelayS = 0.5;

bool is_still_at(const Fd& file, const fs::path& path) {
  struct stat held {};
  struct stat named {};
  return ::fstat(file.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

Fd open_locked(const fs::path& path) {
  // A run that was just killed may hold the lock for a moment longer.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, Audience::of_inputs().mode()));
    if (!file) throw_file_error("open", path, errno);
    // Some cluster file systems have no locks; a run there goes unguarded rather than not at all.
    const bool busy = ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!busy && is_still_at(file, path)) return file;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw InputError("{}: another run is writing these verdicts; wait for it, or choose another output", path.string());
}

}  // namespace

JournalFile::JournalFile(fs::path path)
    : path_(std::move(path)), file_(open_locked(path_)), bytes_(fs::file_size(path_)) {}

JournalFile::~JournalFile() {
  if (empty()) ::unlink(path_.c_str());
}

void JournalFile::truncate(std::size_t bytes) {
  if (::ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) throw_file_error("write", path_, errno);
  bytes_ = bytes;
}

void JournalFile::write(std::string_view lines) {
  Audience::of_inputs().impose_on(file_.get());
  if (const int error = write_all(file_.get(), lines)) {
    truncate(bytes_);
    throw_file_error("write", path_, error);
  }
  bytes_ += lines.size();
  sync_due_ = std::min(sync_due_, after(kSyncDelayS));
}

void JournalFile::sync_if_due() {
  if (Clock::now() >= sync_due_) sync();
}

void JournalFile::sync() {
  sync_due_ = Clock::time_point::max();
  if (::fdatasync(file_.get()) != 0 && errno != EINVAL) throw_file_error("write", path_, errno);
}

std::vector<std::string_view> whole_lines(std::string_view bytes) {
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1))
    lines.push_back(bytes.substr(0, end));
  return lines;
}

}  // namespace ptxtune
