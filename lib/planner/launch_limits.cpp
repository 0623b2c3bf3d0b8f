#include "planner/launch_limits.hpp"

#include "base/arch.hpp"

#include <fmt/format.h>

namespace ptxtune::planner {
namespace {

constexpr std::uint64_t kMostThreads = 1024;
constexpr Dim3 kLargestBlock{1024, 1024, 64};
constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535};
constexpr std::uint64_t kMostStaticShared = 49152;
constexpr std::string_view kAxes = "xyz";

}  // namespace

std::optional<std::string> shape_over_limit(const Launch& launch) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.block[axis] > kLargestBlock[axis]) {
      return fmt::format("block {} is {} threads; the limit is {}", kAxes[axis], launch.block[axis],
                         kLargestBlock[axis]);
    }
    if (launch.grid[axis] > kLargestGrid[axis]) {
      return fmt::format("grid {} is {} blocks; the limit is {}", kAxes[axis], launch.grid[axis], kLargestGrid[axis]);
    }
    if (launch.cluster && launch.knows_grid(axis) && launch.grid[axis] % (*launch.cluster)[axis] != 0) {
      return fmt::format("grid {} is {} blocks, which is not a multiple of the cluster's {}", kAxes[axis],
                         launch.grid[axis], (*launch.cluster)[axis]);
    }
  }
  const std::uint64_t threads = std::uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  if (threads > kMostThreads) return fmt::format("a block has {} threads; the limit is {}", threads, kMostThreads);
  return std::nullopt;
}

std::optional<std::string> entry_over_limit(const Launch& launch, const ptx::EntrySignature& entry,
                                            const std::string& target) {
  // Architecture-specific targets allow more, by device.
  if (!Arch(target).is_specific() && entry.static_shared_bytes > kMostStaticShared) {
    return fmt::format("static shared memory is {} bytes; the limit is {}, and more must be dynamic",
                       entry.static_shared_bytes, kMostStaticShared);
  }
  return entry.block_mismatch(launch.block);
}

}  // namespace ptxtune::planner
