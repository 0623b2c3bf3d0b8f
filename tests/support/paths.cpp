#include "support/paths.hpp"

#include <cstdlib>

#include "base/files.hpp"

namespace ptxtune::test {

fs::path source_dir() {
  const char* moved = std::getenv("PTXTUNE_SOURCE_DIR");
  return moved != nullptr ? moved : PTXTUNE_SOURCE_DIR;
}

fs::path build_dir() { return executable_path().parent_path().parent_path().parent_path(); }

fs::path shared_data_dir() { return source_dir().parent_path() / "shared" / "data"; }

std::string TempDir::write(std::string_view name, std::string_view bytes) const {
  write_file(path() / name, bytes);
  fs::permissions(path() / name, fs::perms::group_read | fs::perms::others_read,
                  fs::perm_options::add);  // Whatever earlier tests read.
  return *this / name;
}

}  // namespace ptxtune::test
