#pragma once

#include <filesystem>
#include <string_view>

namespace ptxtune {

/// Results that a new run replaces are kept as FILE.earlier/1.json, 2.json and so on.
inline constexpr std::string_view kEarlierFolderSuffix = ".earlier";

/// Writes `text` as the next of those for `file`, and says where.
void keep_earlier_results(const std::filesystem::path& file, std::string_view text);

}  // namespace ptxtune
