#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/buffer.hpp"

namespace ptxtune {

using Dim3 = std::array<std::uint32_t, 3>;

/// The address `offset` bytes into a buffer. Kind "buffer".
struct BufferArg {
  std::string buffer;
  std::uint64_t offset = 0;
  bool operator==(const BufferArg&) const = default;
};
/// Its kind is the type's name.
struct ScalarArg {
  ElementType type = ElementType::kU32;
  Bits value = 0;
  bool operator==(const ScalarArg&) const = default;
};
/// An integer that the runner works out. Kind "size".
struct SizeArg {
  ElementType type = ElementType::kU64;
  Quantity value = std::int64_t{0};
  bool operator==(const SizeArg&) const = default;
};

/// A Record is a struct by value, of kind "struct". One that is only a descriptor is of kind "tensor_map" or "texture".
using Arg = std::variant<BufferArg, ScalarArg, SizeArg, Record>;

/// Sets every byte of a buffer, as part of the timed run.
struct Fill {
  std::string buffer;
  std::uint8_t byte = 0;
  bool operator==(const Fill&) const = default;
};

/// A `__constant__` or `__device__` variable of the launch's module, set before the run and not timed.
struct Symbol {
  std::string name;
  /// A BufferArg gives the buffer's initial contents, not its address.
  Arg value;
  bool operator==(const Symbol&) const = default;
};

struct Launch {
  std::string label;  ///< What trace fields call this step; may be empty.
  std::string ptx;    ///< Relative to the plan file.
  std::string cubin;  ///< Likewise, or empty: the same code, which the runner loads instead where it fits the GPU.
  std::string entry;
  Dim3 grid{1, 1, 1};
  /// Where one is not empty, the runner works it out as a Quantity and replaces that axis of `grid`.
  std::array<std::string, 3> grid_formulas;
  Dim3 block{1, 1, 1};
  /// Above 0, the runner replaces grid[0] with this many blocks for each SM, or as many as are co-resident if fewer.
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  bool programmatic = false;  ///< A programmatic dependent launch: it may start before the one before it ends.
  std::optional<Dim3> cluster;
  std::vector<Arg> args;
  std::vector<Symbol> symbols;
  std::vector<Fill> fills;  ///< Done just before the launch.
  /// False for a launch that only prepares the outputs for comparing. It follows the timed ones, in checking runs
  /// alone.
  bool timed = true;
  bool operator==(const Launch&) const = default;

  /// False where the device decides this axis of the grid.
  [[nodiscard]] bool knows_grid(std::size_t axis) const {
    return grid_formulas.at(axis).empty() && (axis > 0 || blocks_per_sm == 0);
  }
};

/// True when there is a timed launch, and none follows an untimed one.
inline bool timed_launches_lead(const std::vector<Launch>& launches) {
  return !launches.empty() && launches.front().timed && std::ranges::is_partitioned(launches, &Launch::timed);
}

}  // namespace ptxtune
