#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "launch/buffer.hpp"
#include "launch/fields.hpp"

namespace ptxtune {

using Dim3 = std::array<std::uint32_t, 3>;

/// What every GPU takes.
inline constexpr std::uint32_t kMostThreads = 1024;
inline constexpr Dim3 kLargestBlock{1024, 1024, 64};
inline constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535};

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

/// A `__constant__` or `__device__` variable of the launch's module, and what it holds when the launch starts. The
/// first value that a run gives it is set before the run, and each change before its launch. Neither is timed.
template <typename Value>
struct BasicSymbol {
  std::string name;
  /// A buffer's address gives the buffer's initial contents from there on.
  Value value;
  /// Set just before this launch even if it is no change, as for a counter that the kernels before it have moved.
  bool always = false;
  bool operator==(const BasicSymbol&) const requires std::equality_comparable<Value>
  = default;
};
using Symbol = BasicSymbol<Arg>;

/// The terms of a candidate's launch. launch/formulas.hpp has the symbolic ones.
struct Numbers {
  using Count = std::uint32_t;
  using CountOrNone = std::uint32_t;  ///< 0 is none.
  using Flag = bool;
  using Value = Arg;
  using GridFormulas = std::array<std::string, 3>;
};

template <typename Terms>
struct BasicLaunch {
  using Count = typename Terms::Count;
  using Flag = typename Terms::Flag;
  using Axes = std::array<Count, 3>;

  std::string label;  ///< What trace fields call this step; may be empty.
  std::string ptx;    ///< Relative to the plan file. Empty where there is only the `cubin`.
  /// Likewise, or empty: the same code as a cubin or a fatbin, which the runner loads instead where it fits the GPU.
  std::string cubin;
  std::string entry;
  Axes grid{Count{1}, Count{1}, Count{1}};
  /// Where one is not empty, the runner works it out as a Quantity and replaces that axis of `grid`.
  typename Terms::GridFormulas grid_formulas;
  Axes block{Count{1}, Count{1}, Count{1}};
  /// The runner replaces grid[0] with this many blocks for each SM, or as many as are co-resident if fewer.
  typename Terms::CountOrNone blocks_per_sm{};
  Count shared_bytes{};
  Flag cooperative{};
  Flag programmatic{};   ///< A programmatic dependent launch: it may start before the one before it ends.
  Flag prefer_shared{};  ///< An SM gives all that it can to shared memory, and the least to L1.
  std::optional<Axes> cluster;
  Flag spread_clusters{};  ///< A cluster's blocks go to different SMs.
  std::vector<typename Terms::Value> args;
  std::vector<BasicSymbol<typename Terms::Value>> symbols;
  std::vector<Fill> fills;  ///< Done just before the launch.
  /// False for a launch that only prepares the outputs for comparing. It follows the timed ones, in checking runs
  /// alone.
  bool timed = true;
  /// How many launches of a program this one stands for. Its time counts that many times in a sample.
  double weight = 1;
  bool operator==(const BasicLaunch&) const requires std::equality_comparable<Count>
  = default;

  /// How the kernel is launched. The other members say which code that is, and what the launch is for.
  static constexpr auto fields() {
    return std::tuple(
        field_row("grid", &BasicLaunch::grid, Always::kEverywhere),
        field_row("block", &BasicLaunch::block, Always::kEverywhere),
        field_row("blocks_per_sm", &BasicLaunch::blocks_per_sm), field_row("shared_bytes", &BasicLaunch::shared_bytes),
        field_row("cooperative", &BasicLaunch::cooperative), field_row("programmatic", &BasicLaunch::programmatic),
        field_row("prefer_shared", &BasicLaunch::prefer_shared), field_row("cluster", &BasicLaunch::cluster),
        field_row("spread_clusters", &BasicLaunch::spread_clusters),
        field_row("args", &BasicLaunch::args, Always::kInCandidates), field_row("symbols", &BasicLaunch::symbols),
        field_row("fills", &BasicLaunch::fills));
  }

  /// The file that messages name as its code.
  [[nodiscard]] const std::string& code_file() const { return ptx.empty() ? cubin : ptx; }

  /// False where the device decides this axis of the grid.
  [[nodiscard]] bool knows_grid(std::size_t axis) const {
    return grid_formulas.at(axis).empty() && (axis > 0 || blocks_per_sm == 0);
  }
};
using Launch = BasicLaunch<Numbers>;

/// True when there is a timed launch, and none follows an untimed one.
inline bool timed_launches_lead(const std::vector<Launch>& launches) {
  return !launches.empty() && launches.front().timed && std::ranges::is_partitioned(launches, &Launch::timed);
}

}  // namespace ptxtune
