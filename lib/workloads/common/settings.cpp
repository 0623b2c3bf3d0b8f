#include "workloads/common/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune::workloads {
namespace {

void require_known(const std::string& place, std::string_view what, const std::string& name,
                   const std::vector<std::string>& known) {
  if (std::find(known.begin(), known.end(), name) != known.end()) return;
  throw InputError("{}: this workload has no {} '{}' (it has {}){}", place, what, name,
                   known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")), suggestion(name, known));
}

void check_values(const std::string& place, const Dimension& dimension, const Setting& setting) {
  for (const DimValue& value : dimension.values) {
    if (std::find(setting.values.begin(), setting.values.end(), value) != setting.values.end()) continue;
    std::vector<std::string> allowed;
    allowed.reserve(setting.values.size());
    for (const DimValue& other : setting.values) allowed.push_back(to_string(other));
    throw InputError("{}: this workload cannot take {}={}; use one of {}", place, dimension.name, to_string(value),
                     fmt::join(allowed, ", "));
  }
}

}  // namespace

std::vector<DimValue> integers(std::int64_t least, std::int64_t most, std::int64_t step) {
  std::vector<DimValue> values;
  for (std::int64_t value = least; value <= most; value += step) values.emplace_back(value);
  return values;
}

std::vector<DimValue> powers_of_two(std::int64_t least, std::int64_t most) {
  std::vector<DimValue> values;
  for (std::int64_t value = least; value <= most; value *= 2) values.emplace_back(value);
  return values;
}

void check_request(const WorkloadRequest& request, const std::vector<Setting>& settings,
                   const std::vector<std::string>& constants) {
  request.table.allow_keys({"kind", "input"});
  for (const auto& [name, value] : request.problem) require_known(request.place(), "constant", name, constants);
  check_dimensions(request, settings);
}

void check_dimensions(const WorkloadRequest& request, const std::vector<Setting>& settings) {
  const std::string place = request.place();
  std::vector<std::string> names;
  names.reserve(settings.size());
  for (const Setting& setting : settings) names.push_back(setting.name);
  for (const Dimension& dimension : request.dims) {
    require_known(place, "dimension", dimension.name, names);
    check_values(place, dimension, settings[std::find(names.begin(), names.end(), dimension.name) - names.begin()]);
  }
}

Config with_fallbacks(Config config, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) config.try_emplace(setting.name, setting.fallback);
  return config;
}

}  // namespace ptxtune::workloads
