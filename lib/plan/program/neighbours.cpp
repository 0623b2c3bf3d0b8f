#include "program/neighbours.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/knobs.hpp"

namespace ptxtune::program {
namespace {

constexpr std::uint64_t kSmall = std::uint64_t{64} << 20U;
constexpr std::uint64_t kBytesOfAnEntry = 16384;

bool is_small(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable)) return fs::file_size(path, unreadable) <= kSmall;
  std::uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    bytes +=
        kBytesOfAnEntry + (entry.is_regular_file(unreadable) && !entry.is_symlink() ? entry.file_size(unreadable) : 0);
    if (bytes > kSmall) return false;
  }
  return true;
}

bool is_build_file(const fs::path& file) {
  const std::string name = lower_case(file.filename().string());
  return name.starts_with("make") || name.ends_with("makefile") || name.ends_with(".mk") || name.ends_with(".sh") ||
         name == "cmakelists.txt";
}

class Finder {
 public:
  explicit Finder(fs::path project) : project_(std::move(project)) {}

  void read(std::string_view text, const fs::path& base) {
    for (const std::string& word : split(text, " \t\r\n\"'<>()=,;:")) {
      if (const std::size_t start = word.find("../"); start != word.npos) add(base / word.substr(start));
    }
  }

  /// The outermost small folder on the way that does not hold the project, or else the file.
  void add(const fs::path& named) {
    std::error_code missing;
    const fs::path path = fs::weakly_canonical(named, missing);
    fs::path part;
    for (const fs::path& step : path) {
      part /= step;
      if (compile::lies_in(part, project_) || found_.contains(part) || !fs::exists(part, missing)) return;
      if (compile::lies_in(project_, part) || large_.contains(part)) continue;
      (is_small(part) ? found_ : large_).insert(part);
      if (found_.contains(part)) return;
    }
  }

  [[nodiscard]] std::vector<fs::path> found() const { return {found_.begin(), found_.end()}; }

 private:
  fs::path project_;
  std::set<fs::path> found_;
  std::set<fs::path> large_;
};

}  // namespace

std::vector<fs::path> neighbours_of(const spec::ProgramSpec& program) {
  Finder finder(program.folder);
  for (const std::vector<std::string>* words : {&program.build, &program.run, &program.options}) {
    for (const std::string& word : *words) finder.read(word, program.folder);
  }
  for (const fs::path& file : program.files) finder.read(read_file(file), program.folder);
  for (const auto& entry :
       fs::recursive_directory_iterator(program.folder, fs::directory_options::skip_permission_denied)) {
    if (std::error_code broken; entry.is_symlink()) {
      finder.add(entry.path());
    } else if (is_build_file(entry.path()) && entry.is_regular_file(broken)) {
      finder.read(read_start(entry.path(), std::size_t{1} << 20U), entry.path().parent_path());
    }
  }
  return finder.found();
}

}  // namespace ptxtune::program
