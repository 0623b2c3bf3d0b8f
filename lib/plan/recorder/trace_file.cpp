#include "recorder/trace_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "input/message.hpp"

namespace ptxtune::recorder {

void TraceFile::add(const recording::Event& event) {
  constexpr std::size_t kMostPending = std::size_t{64} << 10U;
  const std::string bytes = message::encode(event);
  const auto length = static_cast<std::uint32_t>(bytes.size());
  pending_.append(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
  if (pending_.size() > kMostPending) flush();
}

void TraceFile::add_obstacle(const std::string& what) {
  if (!obstacles_.insert(what).second) return;
  add(recording::Obstacle{what});
  flush();
}

void TraceFile::begin() { process_ = static_cast<std::uint64_t>(::getpid()); }

void TraceFile::flush() {
  if (process_ != static_cast<std::uint64_t>(::getpid())) return;  // Not begun, or in a fork.
  append(std::to_string(process_) + ".trace", pending_);
  pending_.clear();
}

std::string TraceFile::digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void TraceFile::save_contents(const std::string& digest, std::string_view bytes) const {
  const std::filesystem::path shared = folder_.parent_path() / digest;
  if (::access(shared.c_str(), F_OK) == 0) return;
  append(digest, bytes);
  std::rename((folder_ / digest).c_str(), shared.c_str());
}

void TraceFile::save_module(std::uint32_t module, std::string_view image) const {
  append(recording::module_file(process_, module), image);
}

void TraceFile::append(const std::string& name, std::string_view bytes) const {
  const std::filesystem::path path = folder_ / name;
  std::FILE* const file = std::fopen(path.c_str(), "abe");
  if (file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fclose(file) == 0)
    return;
  std::fprintf(stderr, "ptxtune: cannot write %s: %s; set TMPDIR to a folder with room for the program's GPU memory\n",
               path.c_str(), std::strerror(errno));
  ::_exit(EXIT_FAILURE);
}

}  // namespace ptxtune::recorder
