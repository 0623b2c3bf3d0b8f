#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/results.hpp"

namespace ptxtune::interchange {

/// Reads verdicts, T4 results, a Kernel Tuner cache or launchbound's results.v1, told apart by content. Any may be
/// gzipped; T4 and cache files may be cut short, which leaves `complete` false and adds a note. A folder stands for the
/// verdicts.json in it. Throws InputError.
///
/// From another tool's file, each configuration appears once, in the file's order, and every `ok` one has a summary.
/// Its `selection_times_ms` is empty; `excluded` is empty, since failures are in `candidates`; points that the tool
/// skipped for breaking a constraint are left out. T4 files name no kernel unless ptxtune wrote them, so `kernel` is
/// "".
Verdicts read_results(const std::filesystem::path& path);

/// ptxtune::read_results(), which here takes other tools' files too.
inline Results read_any_results(const std::filesystem::path& path) { return ptxtune::read_results(path, read_results); }

/// The two halves of read_results(), for a caller that wants to look at the text first. `origin` is the file's path.
std::string read_results_text(const std::filesystem::path& path);
Verdicts parse_results(std::string_view text, std::string_view origin);

}  // namespace ptxtune::interchange
