#include "worker/shape.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::uint64_t kPortableClusterBlocks = 8;

/// Call it only on sizes that are within the device's limits on each axis, or it may overflow.
std::uint64_t volume(const Dim3& size) { return std::uint64_t{size[0]} * size[1] * size[2]; }

void require_within(std::uint64_t requested, std::uint64_t limit, std::string_view what) {
  if (requested > limit)
    throw Rejection(Status::kOverLimit, "{}: {} requested, the limit is {}", what, requested, limit);
}

void require_axes(const Dim3& size, const driver::Device& device, CUdevice_attribute x_limit, std::string_view what) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const std::uint32_t limit = device.attribute(static_cast<CUdevice_attribute>(x_limit + axis));
    if (size[axis] == 0) throw Rejection(Status::kLaunchError, "{} along {} is 0", what, "xyz"[axis]);
    if (size[axis] > limit) require_within(size[axis], limit, fmt::format("{} along {}", what, "xyz"[axis]));
  }
}

void allow_shared_memory(const Launch& launch, const driver::Function& function, const driver::Device& device) {
  const std::uint32_t fixed = function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  require_within(std::uint64_t{fixed} + launch.shared_bytes,
                 device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN), "bytes of shared memory");
  if (launch.shared_bytes > function.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    function.set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes);
  }
}

bool is_hopper_or_later(const driver::Device& device) {
  return device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
}

void require_hopper(const driver::Device& device, std::string_view what) {
  if (!is_hopper_or_later(device)) throw Rejection(Status::kOverLimit, "{} need compute capability 9.0 or later", what);
}

std::uint32_t grid_size(const std::string& formula, const Sizes& sizes) {
  try {
    const auto blocks = static_cast<std::uint32_t>(sizes.bits(formula, ElementType::kU32));
    if (blocks > 0) return blocks;
  } catch (const InputError& error) {
    throw Rejection(Status::kOverLimit, "the grid on this GPU: {}", error.what());
  }
  throw Rejection(Status::kOverLimit, "the grid's size, {}, is 0 on this GPU", formula);
}

/// The launch's own, or else what the kernel declares.
std::optional<Dim3> cluster_of(const Launch& launch, const driver::Function& function, const driver::Device& device) {
  if (launch.cluster) require_hopper(device, "clusters");
  return launch.cluster || !is_hopper_or_later(device) ? launch.cluster : function.required_cluster();
}

/// The blocks that the GPU holds at once. Clusters leave gaps, as each must fit into one group of SMs.
std::uint64_t co_resident_blocks(const driver::Shape& shape, const driver::Function& function,
                                 std::uint64_t unclustered) {
  if (!shape.cluster) return unclustered;
  const std::uint64_t blocks = volume(*shape.cluster);
  if (blocks > kPortableClusterBlocks) function.set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  const std::optional<std::uint32_t> clusters = function.resident_clusters(shape);
  if (clusters == 0U)
    throw Rejection(Status::kOverLimit, "a cluster of {} such blocks does not fit on this GPU", blocks);
  return clusters ? *clusters * blocks : unclustered;
}

void require_whole_clusters(const Dim3& grid, const Dim3& cluster) {
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (grid[axis] % cluster[axis] == 0) continue;
    throw Rejection(Status::kOverLimit, "grid {} is {} blocks, which is not a multiple of the cluster's {}",
                    "xyz"[axis], grid[axis], cluster[axis]);
  }
}

}  // namespace

FittedShape fit_shape(const Launch& launch, const driver::Function& function, const driver::Device& device,
                      const Sizes& sizes) {
  require_axes(launch.block, device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, "the block's size");
  const std::uint32_t registers = function.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  require_within(volume(launch.block), function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                 fmt::format("threads in a block of this kernel ({} registers each)", registers));
  allow_shared_memory(launch, function, device);
  function.prefer_shared(launch.prefer_shared);
  const std::optional<Dim3> cluster = cluster_of(launch, function, device);
  if (cluster) require_axes(*cluster, device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, "the cluster's size");
  if (launch.programmatic) require_hopper(device, "programmatic dependent launches");

  const auto threads = static_cast<std::uint32_t>(volume(launch.block));
  const std::uint32_t resident = function.resident_blocks(threads, launch.shared_bytes);
  const std::uint32_t sm_count = device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  driver::Shape shape{launch.grid, launch.block,        launch.shared_bytes,   launch.cooperative,
                      cluster,     launch.programmatic, launch.spread_clusters};
  const std::uint64_t co_resident = co_resident_blocks(shape, function, std::uint64_t{resident} * sm_count);
  for (std::size_t axis = 0; axis < shape.grid.size(); ++axis) {
    if (!launch.grid_formulas[axis].empty()) shape.grid[axis] = grid_size(launch.grid_formulas[axis], sizes);
  }
  if (launch.blocks_per_sm > 0) {
    require_within(1, resident, "co-resident blocks on an SM");
    shape.grid[0] = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::min(launch.blocks_per_sm, resident) * sm_count, co_resident));
    if (cluster) shape.grid[0] -= shape.grid[0] % (*cluster)[0];
  }
  require_axes(shape.grid, device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, "the grid's size");
  if (cluster) require_whole_clusters(shape.grid, *cluster);
  if (launch.cooperative) require_within(volume(shape.grid), co_resident, "co-resident blocks of a cooperative launch");

  const std::uint32_t warps = (threads + 31) / 32;
  const double resident_threads = 32.0 * resident * warps;
  return {shape,
          {.registers = registers,
           .shared_bytes = function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + launch.shared_bytes,
           .local_bytes = function.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
           .occupancy = resident_threads / device.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)}};
}

}  // namespace ptxtune::worker
