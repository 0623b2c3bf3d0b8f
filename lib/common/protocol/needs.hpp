#pragma once

#include <cstddef>
#include <cstdint>

/// What the runner takes of a machine. `ptxtune serve` tells its caller, who may need that memory or be waiting.
namespace ptxtune::needs {

/// On one GPU: the one that measures, and its standbys after a failure.
inline constexpr std::size_t kMostWorkers = 4;
/// About 512 MiB for each worker's context, and as much again for the buffer that flushes L2.
inline constexpr std::uint64_t kFixedGpuBytes = (kMostWorkers + 1) * (std::uint64_t{512} << 20U);
/// Of each buffer: itself, its first contents and the expected ones.
inline constexpr unsigned kCopiesOnGpu = 3;
/// The longest wait for a killed kernel to leave the GPU.
inline constexpr double kLongestReapingS = 30;

}  // namespace ptxtune::needs
