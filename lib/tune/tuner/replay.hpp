#pragma once

#include <filesystem>

#include "formats/verdicts.hpp"
#include "search/search.hpp"

namespace ptxtune::tune {

/// Searches the recorded times of a verdict file, a table, a T4 file or a Kernel Tuner cache file, one proposal at a
/// time. The result is ranked, complete and marked as replayed; the caller writes and prints it.
Verdicts replay(const std::filesystem::path& recording, const search::Options& options);

}  // namespace ptxtune::tune
