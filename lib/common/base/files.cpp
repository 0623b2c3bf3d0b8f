#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/inputs.hpp"
#include "base/process.hpp"

namespace ptxtune {
namespace {

std::optional<int> standard_stream_behind(const fs::path& link) {
  struct stat target {};
  if (std::error_code failure; !fs::is_symlink(link, failure) || ::stat(link.c_str(), &target) != 0)
    return std::nullopt;
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream {};
    if (::fstat(fd, &stream) == 0 && stream.st_dev == target.st_dev && stream.st_ino == target.st_ino) return fd;
  }
  return std::nullopt;
}

/// Returns 0, or errno.
int write_and_close(Fd file, std::string_view bytes, Durability durability) {
  if (const int error = file ? write_all(file.get(), bytes) : errno) return error;
  return durability == Durability::kSynced && ::fsync(file.get()) != 0 ? errno : file.close();
}

/// The file that is to take the place of `path`.
Fd open_draft(const fs::path& draft, const fs::path& path) {
  const Audience audience = Audience::of_inputs() & Audience::of(path);
  Fd file(::open(draft.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_TRUNC, audience.mode()));
  if (file) audience.impose_on(file.get());
  return file;
}

}  // namespace

void throw_file_error(std::string_view action, const fs::path& path, int error_number) {
  const bool disk = error_number == ENOSPC || error_number == EDQUOT || error_number == EIO || error_number == EFBIG;
  const std::string message = fmt::format("{}: cannot {}: {}", path.string(), action, std::strerror(error_number));
  if (disk) throw MachineError("{}", message);
  throw InputError("{}", message);
}

void read_chunks(const fs::path& path, const std::function<void(std::string_view)>& consume) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_file_error("read", path, errno);
  constexpr std::size_t kChunk = std::size_t{1} << 16U;
  const auto chunk = std::make_unique_for_overwrite<char[]>(kChunk);
  while (const ssize_t got = ::read(file.get(), chunk.get(), kChunk)) {
    if (got > 0) {
      consume({chunk.get(), static_cast<std::size_t>(got)});
    } else if (errno != EINTR) {
      throw_file_error("read", path, errno);
    }
  }
}

std::string read_file(const fs::path& path, std::uint64_t limit) {
  const auto refuse_above_limit = [&](std::uint64_t size) {
    if (size > limit) throw InputError("{}: the file is larger than the limit of {} bytes", path.string(), limit);
  };
  std::string bytes;
  std::error_code no_size;
  if (const auto size = fs::file_size(path, no_size); !no_size) {
    refuse_above_limit(size);
    bytes.reserve(size);
  }
  read_chunks(path, [&](std::string_view chunk) {
    refuse_above_limit(bytes.size() + chunk.size());
    bytes += chunk;
  });
  return bytes;
}

std::string read_start(const fs::path& path, std::size_t bytes) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(bytes, '\0');
  const ssize_t got = file ? TEMP_FAILURE_RETRY(::read(file.get(), start.data(), bytes)) : -1;
  if (got < 0) throw_file_error("read", path, errno);
  start.resize(static_cast<std::size_t>(got));
  return start;
}

int write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(fd, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return errno;
    if (put > 0) bytes.remove_prefix(static_cast<std::size_t>(put));
  }
  return 0;
}

fs::path file_or_inside(const fs::path& path, std::string_view name) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable) ? path / name : path;
}

bool is_stream(const fs::path& path) {
  std::error_code failure;
  return fs::is_other(path, failure) || standard_stream_behind(path);
}

void write_file(const fs::path& path, std::string_view bytes, Durability durability) {
  if (const std::optional<int> fd = standard_stream_behind(path)) {
    std::fflush(stdout);
    if (const int error = write_all(*fd, bytes)) throw_file_error("write", path, error);
    return;
  }
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code failure;
  // Renaming would replace a device or pipe, and a link instead of the file it names.
  if (fs::is_other(path, failure)) {
    if (const int error = write_and_close(Fd(::open(path.c_str(), O_WRONLY | O_CLOEXEC)), bytes, Durability::kUnsynced))
      throw_file_error("write", path, error);
    return;
  }
  if (fs::is_symlink(path, failure) && fs::exists(path, failure)) {
    return write_file(fs::canonical(path), bytes, durability);
  }
  fs::create_directories(folder, failure);
  if (failure) throw_file_error("create the folder", folder, failure.value());

  const fs::path draft = folder / fmt::format(".{}.{}.tmp", path.filename().string(), thread_id());
  int error = write_and_close(open_draft(draft, path), bytes, durability);
  if (error == 0 && ::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    ::unlink(draft.c_str());
    throw_file_error("write", path, error);
  }
  if (durability == Durability::kSynced) {
    const Fd directory(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (directory) ::fsync(directory.get());
  }
}

fs::path executable_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0') {
    return fs::path(cache) / "ptxtune";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "ptxtune" : fs::path();
}

}  // namespace ptxtune
