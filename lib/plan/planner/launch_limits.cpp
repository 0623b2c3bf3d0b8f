#include "planner/launch_limits.hpp"

#include "base/arch.hpp"

#include <fmt/ranges.h>

namespace ptxtune::planner {
namespace {

constexpr std::uint64_t kMostStaticShared = 49152;
constexpr std::string_view kAxes = "xyz";

std::uint64_t volume(const Dim3& shape) { return std::uint64_t{shape[0]} * shape[1] * shape[2]; }

std::optional<std::string> undivided_grid(const Launch& launch, const Dim3& cluster) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!launch.knows_grid(axis) || (cluster[axis] != 0 && launch.grid[axis] % cluster[axis] == 0)) continue;
    return fmt::format("grid {} is {} blocks, which is not a multiple of the cluster's {}", kAxes[axis],
                       launch.grid[axis], cluster[axis]);
  }
  return std::nullopt;
}

std::optional<std::string> cluster_mismatch(const Launch& launch, const ptx::EntrySignature& entry) {
  const ptx::Directives& directives = entry.directives;
  if (const auto& required = directives.required_cluster) {
    const std::string demand = fmt::format("{} requires a cluster of {} (.reqnctapercluster, from __cluster_dims__)",
                                           entry.name, fmt::join(*required, "x"));
    if (launch.cluster && *launch.cluster != *required)
      return fmt::format("{}, not {}", demand, fmt::join(*launch.cluster, "x"));
    if (directives.blocks_are_clusters) return std::nullopt;
    if (const auto reason = undivided_grid(launch, *required)) return fmt::format("{}; {}", *reason, demand);
    return std::nullopt;
  }
  if (!launch.cluster) {
    if (!directives.explicit_cluster) return std::nullopt;
    return fmt::format("{} must be launched in clusters (.explicitcluster); give the launch a 'cluster'", entry.name);
  }
  const std::uint64_t blocks = volume(*launch.cluster);
  if (const auto& most = directives.max_cluster_rank; most && blocks > *most) {
    return fmt::format("{} takes at most {} blocks in a cluster (.maxclusterrank, from __launch_bounds__), not {}",
                       entry.name, *most, blocks);
  }
  return std::nullopt;
}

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
  }
  const std::uint64_t threads = volume(launch.block);
  if (threads > kMostThreads) return fmt::format("a block has {} threads; the limit is {}", threads, kMostThreads);
  return launch.cluster ? undivided_grid(launch, *launch.cluster) : std::nullopt;
}

std::optional<std::string> entry_over_limit(const Launch& launch, const ptx::EntrySignature& entry,
                                            const std::string& target) {
  // Code for one architecture may have more, by device. A family's may not.
  if (!Arch(target).is_exact() && entry.static_shared_bytes > kMostStaticShared) {
    return fmt::format("static shared memory is {} bytes; the limit is {}, and more must be dynamic",
                       entry.static_shared_bytes, kMostStaticShared);
  }
  if (auto reason = entry.block_mismatch(launch.block)) return reason;
  return cluster_mismatch(launch, entry);
}

}  // namespace ptxtune::planner
