#include "compile/private_copy.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune::compile {

fs::path PrivateCopy::place_of(const fs::path& real) const { return root_.path() / real.relative_path(); }

void PrivateCopy::name_real_files(std::string& text) const { erase_all(text, root_.path().string()); }

void PrivateCopy::add_folder(const fs::path& real) {
  std::error_code failure;
  fs::create_directories(place_of(real), failure);
  if (failure) throw_file_error("create the folder", place_of(real), failure.value());
}

void PrivateCopy::add_route(const fs::path& file) {
  fs::path real = file.root_path();
  for (const fs::path& part : file.relative_path()) {
    add_folder(real);
    const fs::path step = real / part;
    real = fs::canonical(step);
    if (!fs::is_symlink(step)) continue;
    std::error_code known;
    fs::create_symlink(place_of(real), place_of(step), known);
    if (!fs::is_directory(real)) filled_.insert(step.parent_path());
  }
}

void PrivateCopy::add_file(const fs::path& file, std::string_view text) {
  write_file(place_of(file), text);
  filled_.insert(file.parent_path());
}

void PrivateCopy::complete(const std::set<fs::path>& folders) {
  std::error_code passed_over;
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder, passed_over)) continue;
    add_folder(folder);
    filled_.insert(folder);
  }
  for (const fs::path& folder : filled_) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, passed_over))
      fs::create_symlink(entry.path(), place_of(entry.path()), passed_over);
  }
}

}  // namespace ptxtune::compile
