#include "program/private_copy.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

namespace ptxtune::program {
namespace {

constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30U;
constexpr std::uint64_t kMostFiles = 100'000;

/// A CMake build folder names the user's own tree, and would build that. A folder of results is of no use.
bool is_left_out(const fs::path& folder) {
  return fs::exists(folder / "CMakeCache.txt") ||
         (folder.filename().string().starts_with("ptxtune-") &&
          fs::equivalent(folder.parent_path(), fs::temp_directory_path())) ||
         (fs::exists(folder / "plan.json") && fs::exists(folder / "ptx"));
}

}  // namespace

PrivateCopy::PrivateCopy(const fs::path& project, const std::vector<fs::path>& neighbours)
    : folder_(place_of(project)) {
  copy_in(project);
  for (const fs::path& neighbour : neighbours) copy_in(neighbour);
}

void PrivateCopy::copy_in(const fs::path& original) {
  open_up(original.parent_path());
  fs::remove(place_of(original));
  if (!fs::is_directory(original)) return fs::copy(original, place_of(original));
  fs::create_directory(place_of(original));
  copy_contents(original);
}

fs::path PrivateCopy::place_of(const fs::path& path) const { return root_.path() / "copy" / path.relative_path(); }

/// Makes each folder on the way a real one, which holds links.
void PrivateCopy::open_up(const fs::path& folder) const {
  fs::path original;
  for (const fs::path& step : folder) {
    original /= step;
    const fs::path own = place_of(original);
    if (fs::is_symlink(own)) fs::remove(own);
    if (!fs::create_directory(own)) continue;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(original, unreadable))
      fs::create_symlink(entry.path(), own / entry.path().filename());
  }
}

void PrivateCopy::copy_contents(const fs::path& project) {
  std::uint64_t files = 0;
  fs::recursive_directory_iterator entry(project, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    const fs::path own = place_of(path);
    // What has gone since it was listed, or cannot be read, is not what the program needs.
    std::error_code gone;
    if (entry->is_symlink()) {
      const fs::path target = fs::read_symlink(path);
      fs::create_symlink(target.is_absolute() ? place_of(target) : target, own);
    } else if (entry->is_directory() && (path.filename() == ".git" || is_left_out(path))) {
      if (path.filename() == ".git") fs::create_symlink(path, own);
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      fs::create_directory(own);
    } else if (const std::uint64_t size = entry->file_size(gone); !gone) {
      bytes_ += size;
      if (bytes_ > kMostBytes || ++files > kMostFiles) {
        throw InputError(
            "{} is copied for each build, and holds more than 1 GiB or {} files; start from the program's own "
            "folder, or move large data to a folder beside it",
            project.string(), kMostFiles);
      }
      if (!fs::copy_file(path, own, gone) && gone == std::errc::no_space_on_device)
        throw_file_error("write", own, ENOSPC);
      fs::last_write_time(own, entry->last_write_time(gone), gone);
    }
  }
}

void PrivateCopy::write(const fs::path& file, std::string_view bytes) const {
  open_up(file.parent_path());
  fs::remove(place_of(file));
  write_file(place_of(file), bytes);
}

}  // namespace ptxtune::program
