#include "base/cuda_folders.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string>

#include "base/files.hpp"
#include "base/process.hpp"

namespace ptxtune::cuda_folders {
namespace {

/// The installation prefixes of the programs of this name on PATH, as found and with links followed.
Paths prefixes_of(const char* program) {
  Paths prefixes;
  for (const fs::path& folder : paths_in("PATH")) {
    std::error_code missing;
    const fs::path real = fs::canonical(folder / program, missing);
    if (!missing) prefixes.insert(prefixes.end(), {folder / "..", real.parent_path().parent_path()});
  }
  return prefixes;
}

void add_toolkits(Paths& folders, const Paths& roots) {
  for (const fs::path& root : roots) {
    append(folders, matching(root, "targets/*/lib"));
    append(folders, {root / "lib64", root / "lib"});
  }
}

void add_wheels(Paths& folders, const Paths& prefixes) {
  for (const fs::path& prefix : prefixes) {
    for (const char* pattern :
         {"lib/python3*/*-packages/nvidia/cu*/lib", "local/lib/python3*/*-packages/nvidia/cu*/lib", "nvidia/cu*/lib"}) {
      append(folders, matching(prefix, pattern));
    }
  }
}

}  // namespace

Paths paths_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  Paths paths;
  for (std::string item; std::getline(list, item, ':');) {
    if (!item.empty()) paths.emplace_back(item);
  }
  return paths;
}

Paths matching(const fs::path& root, std::string_view pattern) {
  std::string escaped;
  for (const char c : root.string())
    escaped += std::string_view("*?[\\").find(c) == std::string::npos ? std::string{c} : std::string{'\\', c};
  glob_t found{};
  Paths paths;
  if (::glob(fmt::format("{}/{}", escaped, pattern).c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  std::ranges::reverse(paths);
  return paths;
}

Paths named_roots() {
  Paths roots;
  for (const char* variable : {"CUDA_HOME", "CUDAToolkit_ROOT", "CUDA_PATH"}) append(roots, paths_in(variable));
  return roots;
}

Paths library_folders() {
  Paths folders;
  add_toolkits(folders, named_roots());
  add_toolkits(folders, prefixes_of("nvcc"));
  add_toolkits(folders, {"/usr/local/cuda", "/opt/cuda"});
  add_toolkits(folders, matching("/usr/local", "cuda-*"));
  folders.emplace_back();  // The loader's own search.
  add_toolkits(folders, paths_in("CONDA_PREFIX"));
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"}) add_wheels(folders, paths_in(variable));
  add_wheels(folders, prefixes_of("python3"));
  for (const fs::path& home : paths_in("HOME")) add_wheels(folders, {home / ".local"});
  const fs::path prefix = executable_path().parent_path().parent_path();
  const Paths in_checkout{prefix / ".toolkit", prefix.parent_path() / ".toolkit"};
  add_wheels(folders, in_checkout);
  add_toolkits(folders, in_checkout);
  for (const fs::path& root : in_checkout) add_wheels(folders, matching(root, "12*"));
  add_toolkits(folders, {prefix, PTXTUNE_BUILT_WITH_TOOLKIT});
  return folders;
}

Paths library_folders_in(const fs::path& folder) {
  Paths folders{folder};
  add_toolkits(folders, {folder});
  add_wheels(folders, {folder});
  return folders;
}

Paths cupti_libraries() {
  const Paths choice = paths_in("PTXTUNE_CUPTI");
  if (std::error_code unreadable; !choice.empty() && fs::is_regular_file(choice[0], unreadable))
    return {fs::absolute(choice[0])};
  Paths folders = choice.empty() ? library_folders() : library_folders_in(choice[0]);
  if (choice.empty()) {
    append(folders, paths_in("LD_LIBRARY_PATH"));
    append(folders, matching("/usr/lib", "*-linux-gnu"));
  }
  Paths libraries;
  for (const fs::path& folder : folders) {
    if (folder.empty()) continue;
    for (const char* place : {".", "../extras/CUPTI/lib64"})
      append(libraries, matching(fs::absolute(folder / place), "libcupti.so.1[23]"));
  }
  return libraries;
}

}  // namespace ptxtune::cuda_folders
