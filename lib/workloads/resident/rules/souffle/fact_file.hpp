#pragma once

#include <filesystem>

#include "workloads/resident/rules/souffle/types.hpp"
#include "workloads/resident/rules/souffle/values.hpp"

namespace ptxtune::resident::rules::souffle {

/// Adds a row of codes for each line of an `.input`'s file. Any text between two delimiters is a symbol, so unlike in
/// other tables there are no comments, titles or quotes, and nothing is guessed. Throws InputError.
void read_fact_file(const std::filesystem::path& file, const Transfer& input, const Kinds& kinds, Values& values,
                    Rows& rows);

}  // namespace ptxtune::resident::rules::souffle
