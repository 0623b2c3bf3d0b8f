#pragma once

#include "base/files.hpp"
#include "base/process.hpp"
#include "input/json.hpp"
#include "support/paths.hpp"

/// What the host and the device tests share.
namespace ptxtune::epistemic {

/// plans/epistemic/problem.json, with its tables named by their whole paths so that it can be written anywhere.
inline Json example_json() {
  const fs::path folder = test::source_dir() / "plans/epistemic";
  Json problem = read_json(folder / "problem.json");
  for (Json& relation : problem["relations"]) {
    if (relation.contains("file")) relation["file"] = (folder / relation["file"].get<std::string>()).string();
  }
  return problem;
}

inline bool has_clingo() {
  static const bool found = run_captured({.argv = {"python3", "-c", "import clingo"}}).status.code == 0;
  return found;
}

inline Captured run_world_views(const std::vector<std::string>& arguments) {
  Command command{.argv = {"python3", "-B", (test::source_dir() / "scripts/world_views.py").string()}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return run_captured(command);
}

}  // namespace ptxtune::epistemic
