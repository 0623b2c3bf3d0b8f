#include "base/temporary_folder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>

#include "base/files.hpp"

namespace ptxtune {

TemporaryFolder::TemporaryFolder(std::string_view purpose) {
  std::string name = fs::absolute(fs::temp_directory_path()) / fmt::format("ptxtune-{}-XXXXXX", purpose);
  if (::mkdtemp(name.data()) == nullptr) throw_file_error("create", name, errno);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ptxtune
