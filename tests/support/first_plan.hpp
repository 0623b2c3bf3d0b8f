#pragma once

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "formats/sweep.hpp"

namespace ptxtune::test {

/// The folder's plan; of a sweep, its first problem's.
inline Plan first_plan(const fs::path& folder) {
  const std::optional<SweepPlan> sweep = read_if_sweep_plan(folder);
  return read_plan(sweep ? folder / sweep->problems.front().plan_file() : folder);
}

}  // namespace ptxtune::test
