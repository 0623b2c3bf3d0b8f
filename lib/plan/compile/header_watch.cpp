#include "compile/header_watch.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "compile/source.hpp"

namespace ptxtune::compile {
namespace {

HeaderWatch* active_watch = nullptr;

std::FILE* open_watched(const char* function, const char* path, const char* mode) {
  const int stand_in = active_watch != nullptr && mode[0] == 'r' ? active_watch->intercept(path) : -1;
  if (stand_in >= 0) return ::fdopen(stand_in, mode);
  return reinterpret_cast<decltype(&std::fopen)>(::dlsym(RTLD_NEXT, function))(path, mode);
}

}  // namespace

HeaderWatch::HeaderWatch(std::vector<std::string> system_folders) : system_folders_(std::move(system_folders)) {
  system_folders_.insert(system_folders_.end(), {"/proc", "/sys"});
  active_watch = this;
}

HeaderWatch::~HeaderWatch() { active_watch = nullptr; }

int HeaderWatch::intercept(const std::string& path) {
  const auto holds_it = [&](const std::string& folder) { return !folder.empty() && path.starts_with(folder + '/'); };
  if (std::error_code missing; std::ranges::any_of(system_folders_, holds_it) || !fs::is_regular_file(path, missing))
    return -1;
  if (std::ranges::find(files_, path) == files_.end()) files_.push_back(path);
  try {
    const std::string bytes = read_file(path, kMaxSourceBytes);
    const std::string code = as_code(bytes, path, kMaxSourceBytes);
    if (code == bytes) return -1;
    const Fd decoded = memory_file("header");
    write_all(decoded.get(), code);
    return ::open(descriptor_path(decoded.get()).c_str(), O_RDONLY | O_CLOEXEC);
  } catch (const Error&) {
    return -1;  // NVRTC then meets the same trouble, and reports it with the line of the #include.
  }
}

}  // namespace ptxtune::compile

extern "C" {

[[gnu::visibility("default")]] std::FILE* fopen(const char* filename, const char* modes) {
  return ptxtune::compile::open_watched(__func__, filename, modes);
}

[[gnu::visibility("default")]] std::FILE* fopen64(const char* filename, const char* modes) {
  return ptxtune::compile::open_watched(__func__, filename, modes);
}

}  // extern "C"
