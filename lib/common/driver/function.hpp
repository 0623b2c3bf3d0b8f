#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/handles.hpp"

namespace ptxtune::driver {

struct Shape {
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  std::optional<std::array<std::uint32_t, 3>> cluster;
  bool programmatic = false;
  bool spread_clusters = false;
};

/// A kernel of a loaded module.
class Function {
 public:
  Function() = default;
  Function(const Module& module, const std::string& entry);

  [[nodiscard]] CUfunction handle() const { return function_; }
  [[nodiscard]] std::uint32_t attribute(CUfunction_attribute which) const;
  /// The size of each parameter; empty where the driver cannot tell.
  [[nodiscard]] std::optional<std::vector<std::size_t>> parameter_bytes() const;
  void set(CUfunction_attribute which, std::uint32_t value) const;
  /// How an SM splits its memory between L1 and shared memory.
  void prefer_shared(bool prefers) const;
  /// How many such blocks fit on one SM.
  [[nodiscard]] std::uint32_t resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes) const;
  /// What `__cluster_dims__` asks for. Only for a GPU that has clusters.
  [[nodiscard]] std::optional<std::array<std::uint32_t, 3>> required_cluster() const;
  /// How many clusters of this shape fit on the GPU at once; empty where the driver cannot tell.
  [[nodiscard]] std::optional<std::uint32_t> resident_clusters(const Shape& shape) const;
  /// Grows the context's stacks to fit this kernel. Its first launch would do so too, but only after waiting for all
  /// earlier work, which a held stream does not finish. Whatever fails here is left to that launch.
  void reserve_stack() const;

 private:
  CUfunction function_ = nullptr;
};

/// A stretch of device memory that someone else owns.
struct Span {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// Empty when the module has no such variable.
std::optional<Span> find_variable(const Module& module, const std::string& name);

}  // namespace ptxtune::driver
