#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace ptxtune::compile {

/// Which compiler the user asks for.
enum class Choice { kAuto, kNvrtc, kNvcc };

/// As specs and flags spell them.
inline std::vector<std::string> choice_names() { return {"auto", "nvrtc", "nvcc"}; }

/// `name` is one of those.
inline Choice choice_named(const std::string& name) {
  const std::vector<std::string> names = choice_names();
  return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

}  // namespace ptxtune::compile
