#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spec/blueprint.hpp"

namespace ptxtune::workloads {

/// A dimension that a workload understands. A spec may list any of its values, or leave it out.
struct Setting {
  std::string name;
  std::vector<DimValue> values;
  DimValue fallback;
};

/// From `least` to `most`, which is included.
std::vector<DimValue> integers(std::int64_t least, std::int64_t most, std::int64_t step = 1);
/// The powers of two from `least` to `most`.
std::vector<DimValue> powers_of_two(std::int64_t least, std::int64_t most);

/// Throws InputError for a key of `[workload]`, a constant, a dimension or a value that the workload does not know.
void check_request(const WorkloadRequest& request, const std::vector<Setting>& settings,
                   const std::vector<std::string>& constants);
void check_dimensions(const WorkloadRequest& request, const std::vector<Setting>& settings);

/// `config`, and the fallback of each setting that it leaves out.
Config with_fallbacks(Config config, const std::vector<Setting>& settings);

}  // namespace ptxtune::workloads
