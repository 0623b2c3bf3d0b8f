#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "fake/machine/warp.hpp"

namespace ptxtune::fake {

struct Cluster;

/// One of a block's sixteen. As on a GPU it counts whole warps, each once all its living lanes have come.
struct Barrier {
  std::array<Mask, 32> lanes{};  ///< By warp: those that wait for the rest of it.
  std::uint32_t warps = 0;       ///< A bit for each that has been counted.
  std::uint32_t expected = 0;    ///< Threads; 0 for the whole block.
  std::uint32_t votes = 0;
  std::uint32_t voters = 0;
  std::uint64_t clock = 0;
};

struct Block {
  Block(Grid& grid, Cluster& parent, std::uint32_t rank_in_cluster, std::uint32_t on_sm);

  void start(const ptx::Extent& at, std::uint64_t clock);
  /// Counts `lanes` in. Those that are to wait have been suspended; `Op::inner` finishes them, if it is set.
  void arrive(Warp& warp, Mask lanes, std::uint32_t barrier, std::uint32_t expected);
  void note_exit(Warp& warp, Mask lanes);

  Cluster& cluster;
  std::uint32_t rank;
  std::uint32_t sm;
  ptx::Extent position{};
  std::vector<std::byte> shared;  ///< From kSharedStart.
  std::deque<Warp> warps;
  std::array<Barrier, 16> barriers;
  std::uint32_t living_warps = 0;

 private:
  void settle(Warp& warp, std::uint32_t barrier);
  std::vector<std::byte>* left_in_shared_;
  std::uint32_t barriers_in_use_ = 0;
};

/// Blocks that start together. In a launch without clusters, each block is one.
struct Cluster {
  Cluster(Grid& grid, std::uint32_t seat);

  /// Becomes the `number`th cluster of the grid.
  void start(std::uint64_t number, std::uint64_t clock);
  void arrive(Warp& warp, Mask lanes);
  void wait(Warp& warp, Mask lanes);
  void note_exit(Warp& warp, Mask lanes);

  std::deque<Block> blocks;
  ptx::Extent position{};
  std::uint64_t living_threads = 0;
  std::vector<Warp*> woken;  ///< For the scheduler to queue.

 private:
  Mask& arrived(const Warp& warp) { return arrived_[warp.block.rank * 32 + warp.index]; }
  void settle(std::uint64_t clock);

  Grid& grid_;
  std::vector<Mask> arrived_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace ptxtune::fake
