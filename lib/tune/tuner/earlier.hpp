#pragma once

#include <filesystem>
#include <vector>

#include "formats/verdicts.hpp"
#include "search/search.hpp"

namespace ptxtune::tune {

/// What a search learns from a verdict: its time under any objective, since every candidate has one.
search::Outcome outcome_of(const Verdict& verdict);

/// The runs in a file of `--from`: one for each problem of a sweep, and one for anything that can be replayed.
/// Throws InputError.
std::vector<search::Earlier> read_earlier(const std::filesystem::path& path);

}  // namespace ptxtune::tune
