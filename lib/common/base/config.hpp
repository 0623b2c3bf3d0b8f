#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ptxtune {

/// One value of a dimension. Floats are constants, or come from other tools' files.
using DimValue = std::variant<std::int64_t, bool, std::string, double>;

/// A point of the space: a value for each dimension, sorted by name.
using Config = std::map<std::string, DimValue, std::less<>>;

/// The integers of `[problem]`, which expressions read.
using Constants = std::map<std::string, std::int64_t, std::less<>>;

/// All of `[problem]`: its integers, floats and strings.
using ProblemValues = Config;

struct Dimension {
  std::string name;
  std::vector<DimValue> values;
  bool operator==(const Dimension&) const = default;
};

/// `128`, `true`, `scan`, `0.5`.
std::string to_string(const DimValue& value);

/// `BLOCK_X=128 TILE=256`.
std::string config_text(const Config& config);

/// `c1-` and 16 hex digits; the same ID that launchbound gives.
std::string config_id(std::string_view kernel, const Config& config);

}  // namespace ptxtune
