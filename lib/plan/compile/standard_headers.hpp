#pragma once

#include <map>
#include <string>

namespace ptxtune::compile {

/// Stand-ins, by name, for the C and C++ headers that NVRTC lacks.
const std::map<std::string, std::string, std::less<>>& standard_headers();

}  // namespace ptxtune::compile
