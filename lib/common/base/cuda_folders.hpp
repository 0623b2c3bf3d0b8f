#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

/// Where NVIDIA's libraries and programs lie: in toolkits, conda prefixes and pip's wheels.
namespace ptxtune::cuda_folders {

using Paths = std::vector<std::filesystem::path>;

inline void append(Paths& paths, const Paths& more) { paths.insert(paths.end(), more.begin(), more.end()); }
/// The paths in an environment variable, which may be a list.
Paths paths_in(const char* variable);
/// What matches `pattern` below `root`, the last in name order first, which tends to be the newest.
Paths matching(const std::filesystem::path& root, std::string_view pattern);

/// The toolkits that CUDA_HOME and its like name.
Paths named_roots();
/// The folders that may hold libraries, most wanted first. An empty one stands for the loader's own search.
Paths library_folders();
/// Those in a folder that the user has named.
Paths library_folders_in(const std::filesystem::path& folder);
/// Each CUPTI that there is, most wanted first. Where PTXTUNE_CUPTI is set, only those that it names.
Paths cupti_libraries();

}  // namespace ptxtune::cuda_folders
