#include <algorithm>
#include <array>

#include "base/files.hpp"
#include "compile/command_line.hpp"
#include "compile/directives.hpp"
#include "compile/knobs.hpp"
#include "compile/source.hpp"

namespace ptxtune::compile {

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

namespace {

/// By the folders that lead to the header and not to the source.
bool is_foreign(const fs::path& header, const fs::path& source) {
  constexpr std::array kFolderNames{"third_party", "third-party", "thirdparty", "3rdparty",      "external",
                                    "extern",      "vendor",      "_deps",      "site-packages", "dist-packages"};
  constexpr std::array kLibraryMarks{"cuda_runtime.h", "cutlass/cutlass.h", "cub/cub.cuh", "thrust/version.h",
                                     "stdio.h"};
  std::error_code unreadable;
  for (fs::path folder = header.parent_path(); !lies_in(source, folder); folder = folder.parent_path()) {
    if (std::ranges::count(kFolderNames, folder.filename().string()) > 0 ||
        std::ranges::any_of(kLibraryMarks, [&](const char* mark) { return fs::exists(folder / mark, unreadable); }))
      return true;
  }
  return false;
}

class Collector {
 public:
  Collector(std::span<const std::string> options, const fs::path& base) : base_(base) {
    const Arguments words = deciding_options({options.begin(), options.end()}, base);
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (const auto list = option_value(words, index, kIncludeFolder)) {
        for (const std::string& folder : paths_in(*list, base)) folders_.push_back(base / folder);
      } else if (const auto headers = option_value(words, index, kPreInclude)) {
        for (std::string& header : paths_in(*headers, base)) pre_includes_.push_back(std::move(header));
      }
    }
  }

  void add_source(const fs::path& source) {
    source_ = fs::weakly_canonical(fs::absolute(source));
    add(source);
    for (const std::string& name : pre_includes_) follow(name, {source.parent_path(), base_});
  }

  std::vector<fs::path> take() { return std::move(files_); }

 private:
  void add(const fs::path& file) {
    const fs::path real = fs::weakly_canonical(fs::absolute(file));
    if (std::ranges::count(files_, real) > 0 || is_foreign(real, source_)) return;
    files_.push_back(real);
    for (const Include& include : find_includes(read_file(file, kMaxSourceBytes)))
      follow(include.name, include.quoted ? std::vector{file.parent_path()} : std::vector<fs::path>{});
  }

  void follow(const std::string& name, std::vector<fs::path> folders) {
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const fs::path& folder : folders) {
      if (std::error_code missing; fs::is_regular_file(folder / name, missing)) return add(folder / name);
    }
  }

  fs::path base_;
  std::vector<fs::path> folders_;
  std::vector<std::string> pre_includes_;
  fs::path source_;
  std::vector<fs::path> files_;
};

}  // namespace

std::vector<fs::path> project_files(std::span<const fs::path> sources, std::span<const std::string> options,
                                    const fs::path& options_folder) {
  Collector collector(options, options_folder.empty() ? "." : options_folder);
  for (const fs::path& source : sources) collector.add_source(source);
  return collector.take();
}

}  // namespace ptxtune::compile
