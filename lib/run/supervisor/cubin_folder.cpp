#include "supervisor/cubin_folder.hpp"

#include <unistd.h>

#include "base/cache.hpp"
#include "base/files.hpp"

namespace ptxtune::supervisor {

CubinFolder::CubinFolder() {
  std::error_code ignored;
  if (const fs::path cache = cache_folder(); !cache.empty()) {
    path_ = fs::absolute(cache / "cubin");
    fs::create_directories(path_, ignored);
    if (::access(path_.c_str(), W_OK) == 0) {
      Cache(path_).trim();
      return;
    }
  }
  path_ = temporary_.emplace("cubin").path();
}

}  // namespace ptxtune::supervisor
