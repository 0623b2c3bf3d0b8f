#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fake/machine/memory.hpp"
#include "fake/machine/program.hpp"

namespace ptxtune::fake {

inline constexpr double kCyclesPerNs = 1.98;

constexpr std::uint64_t volume(const ptx::Extent& extent) { return std::uint64_t{extent[0]} * extent[1] * extent[2]; }

/// The position of the `index`th element, x running fastest.
constexpr ptx::Extent position_in(const ptx::Extent& extent, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extent[0]), static_cast<std::uint32_t>(index / extent[0] % extent[1]),
          static_cast<std::uint32_t>(index / extent[0] / extent[1])};
}

struct LaunchShape {
  ptx::Extent grid{1, 1, 1};
  ptx::Extent block{1, 1, 1};
  ptx::Extent cluster{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t blocks_per_sm = 1;
  bool explicit_cluster = false;
  bool cooperative = false;
};

/// All that a running kernel can see.
struct Grid {
  const Program& program;
  Memory& memory;
  LaunchShape shape;
  std::vector<std::byte> parameters;
  std::span<const std::uint64_t> variable_addresses;
  std::uint32_t sm_count = 1;
  std::uint64_t workspace = 0;     ///< For a cooperative launch's grid barrier.
  std::uint64_t start_ns = 0;      ///< %globaltimer at the launch.
  std::uint64_t shuffle_seed = 0;  ///< Not 0: warps take turns in a random order.
  /// By SM, what the last block there left in shared memory. Where this is empty, blocks find junk.
  std::span<std::vector<std::byte>> left_in_shared;
  bool read_timer = false;
};

/// Runs a kernel to its end and returns how many nanoseconds it took by the cost model. `pace` hears the time as it
/// passes, and may sleep. Throws Fault; a deadlock is CUDA_ERROR_LAUNCH_TIMEOUT.
double run_grid(Grid& grid, const std::function<void(double ns)>& pace);

}  // namespace ptxtune::fake
