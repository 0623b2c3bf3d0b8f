#include "driver/function.hpp"

namespace ptxtune::driver {

Function::Function(const Module& module, const std::string& entry) {
  check(api().cuModuleGetFunction(&function_, module.get(), entry.c_str()), "finding the kernel");
}

std::uint32_t Function::attribute(CUfunction_attribute which) const {
  int value = 0;
  check(api().cuFuncGetAttribute(&value, which, function_), "reading the kernel's attributes");
  return static_cast<std::uint32_t>(value);
}

std::optional<std::vector<std::size_t>> Function::parameter_bytes() const {
  for (std::vector<std::size_t> sizes;;) {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    const CUresult result = call(api().parameter_info, function_, sizes.size(), &offset, &bytes);
    if (result == CUDA_ERROR_INVALID_VALUE) return sizes;  // There is no further one.
    if (result != CUDA_SUCCESS) return std::nullopt;
    sizes.push_back(bytes);
  }
}

void Function::set(CUfunction_attribute which, std::uint32_t value) const {
  check(api().cuFuncSetAttribute(function_, which, static_cast<int>(value)), "setting the kernel's attributes");
}

void Function::prefer_shared(bool prefers) const {
  check(api().cuFuncSetCacheConfig(function_, prefers ? CU_FUNC_CACHE_PREFER_SHARED : CU_FUNC_CACHE_PREFER_NONE),
        "setting the kernel's attributes");
}

std::uint32_t Function::resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes) const {
  int blocks = 0;
  check(api().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, static_cast<int>(threads), shared_bytes),
        "working out the kernel's occupancy");
  return static_cast<std::uint32_t>(blocks);
}

std::optional<std::array<std::uint32_t, 3>> Function::required_cluster() const {
  const std::uint32_t width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0) return std::nullopt;
  return std::array{width, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                    attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

std::optional<std::uint32_t> Function::resident_clusters(const Shape& shape) const {
  const auto [x, y, z] = shape.cluster.value();
  CUlaunchAttribute size{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  size.value.clusterDim = {x, y, z};
  const CUlaunchConfig one_cluster{
      x, y, z, shape.block[0], shape.block[1], shape.block[2], shape.shared_bytes, nullptr, &size, 1};
  int clusters = 0;
  const CUresult result = call(api().cuOccupancyMaxActiveClusters, &clusters, function_, &one_cluster);
  if (result == CUDA_ERROR_NOT_SUPPORTED) return std::nullopt;
  check(result, "working out how many clusters fit");
  return static_cast<std::uint32_t>(clusters);
}

void Function::reserve_stack() const {
  const std::size_t needed = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  std::size_t reserved = 0;
  if (needed > 0 && call(api().cuCtxGetLimit, &reserved, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS && reserved < needed)
    call(api().cuCtxSetLimit, CU_LIMIT_STACK_SIZE, needed);
}

std::optional<Span> find_variable(const Module& module, const std::string& name) {
  Span variable;
  const CUresult result = api().cuModuleGetGlobal_v2(&variable.address, &variable.bytes, module.get(), name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
  check(result, "finding a symbol");
  return variable;
}

}  // namespace ptxtune::driver
