#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace ptxtune {

namespace fs = std::filesystem;

/// Throws for a failed system call on `path`: MachineError for a full or broken disk, InputError for the rest.
[[noreturn]] void throw_file_error(std::string_view action, const fs::path& path, int error_number);

/// The file's bytes. Throws InputError when it is unreadable or longer than `limit`.
std::string read_file(const fs::path& path, std::uint64_t limit = UINT64_MAX);
void read_chunks(const fs::path& path, const std::function<void(std::string_view)>& consume);
/// At most so many bytes from the beginning of a regular file.
std::string read_start(const fs::path& path, std::size_t bytes);

/// The file of this name in `path` where that is a folder, else `path` itself.
fs::path file_or_inside(const fs::path& path, std::string_view name);

enum class Durability { kSynced, kUnsynced };

/// True for a device, a pipe, or a link such as /dev/stdout to the file that standard output or error goes to.
bool is_stream(const fs::path& path);

/// Replaces the file by renaming, so that a reader sees the old bytes or the new. Creates missing folders. It gets
/// no readers that the old file or this process's inputs (base/inputs.hpp) lack.
void write_file(const fs::path& path, std::string_view bytes, Durability durability = Durability::kUnsynced);

/// Writes all of `bytes`; returns 0, or errno.
int write_all(int fd, std::string_view bytes);

/// The running program's own file.
fs::path executable_path();

/// `$XDG_CACHE_HOME/ptxtune`, else `~/.cache/ptxtune`; empty when neither variable is set. Not created.
fs::path cache_folder();

/// Views a contiguous range of trivially copyable values as bytes.
template <typename Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

}  // namespace ptxtune
