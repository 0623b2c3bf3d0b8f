#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/check.hpp"
#include "workloads/resident/rules/souffle/syntax.hpp"

/// The files that a program's directives name. Each function throws InputError at the directive.
namespace ptxtune::resident::rules::souffle {

/// `given` is `--input`: a folder, or the file itself where the program reads only one.
std::filesystem::path fact_file_of(const Transfer& input, const Syntax& syntax,
                                   const std::optional<std::filesystem::path>& given);

/// The files of each relation's `.output`s, in the folder of `--save-outputs`.
std::map<std::string, std::vector<OutputText>> output_texts(const Syntax& syntax);

}  // namespace ptxtune::resident::rules::souffle
