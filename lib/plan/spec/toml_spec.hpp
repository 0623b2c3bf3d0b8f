#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input/text_file.hpp"
#include "spec/overrides.hpp"
#include "spec/spec.hpp"

namespace ptxtune::spec {

/// One for each problem. Opens no file but the spec. Constants among the settings apply at once, since other values are
/// worked out from them. Every fault is an InputError with the line and the column.
std::vector<Spec> read_toml_spec(const std::filesystem::path& path, const Settings& settings = {});
/// `text` has been through decode_text(); relative paths start from the folder of `path`.
std::vector<Spec> parse_toml_spec(std::string text, const std::filesystem::path& path, const Settings& settings = {});

}  // namespace ptxtune::spec
