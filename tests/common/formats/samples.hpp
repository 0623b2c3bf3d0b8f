#pragma once

#include <filesystem>

#include "support/paths.hpp"

namespace ptxtune::test {

/// Files as released versions wrote them. They are never rewritten: a new version of a format gets a new sample.
inline std::filesystem::path sample_plan_dir() { return source_dir() / "tests/samples/plan.v1"; }
inline std::filesystem::path sample_verdicts_file() { return source_dir() / "tests/samples/verdicts.v1.json"; }

}  // namespace ptxtune::test
