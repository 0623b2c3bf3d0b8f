#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"

/// Numbers and lists as reports spell them.
namespace ptxtune::report {

/// A ratio as a change: "+10.2%", "-0.4%".
std::string change_text(double ratio);
/// "1 sample", "3 samples".
std::string counted(std::size_t count, std::string_view noun);
/// "3 problems"; empty for one, which goes without saying.
std::string several_problems(std::size_t count);
/// The configuration, or the ID of a candidate that has no dimensions.
std::string label_of(const Config& dims, const std::string& id);
/// Joins the parts that are not empty.
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
/// The line of a log that says most, cut to a length that suits a table.
std::string gist_of(std::string_view detail);

}  // namespace ptxtune::report
