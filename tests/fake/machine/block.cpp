#include "fake/machine/block.hpp"

#include <algorithm>
#include <bit>

namespace ptxtune::fake {

Block::Block(Grid& grid, Cluster& parent, std::uint32_t rank_in_cluster, std::uint32_t on_sm)
    : cluster(parent),
      rank(rank_in_cluster),
      sm(on_sm),
      shared(round_up(grid.program.dynamic_shared_start + grid.shape.dynamic_shared_bytes, 128)),
      left_in_shared_(grid.left_in_shared.empty() ? nullptr : &grid.left_in_shared[on_sm]) {
  for (std::uint32_t index = 0; std::uint64_t{index} * kLanes < volume(grid.shape.block); ++index) {
    warps.emplace_back(grid, *this, index);
  }
}

void Block::start(const ptx::Extent& at, std::uint64_t clock) {
  position = at;
  living_warps = static_cast<std::uint32_t>(warps.size());
  for_lanes(barriers_in_use_, [&](unsigned barrier) { barriers[barrier] = {}; });
  barriers_in_use_ = 0;
  if (left_in_shared_ == nullptr) {
    fill_junk(shared);
  } else {
    left_in_shared_->resize(std::max(left_in_shared_->size(), shared.size()));
    std::copy_n(left_in_shared_->begin(), shared.size(), shared.begin());
  }
  for (Warp& warp : warps) {
    warp.start(clock);
    cluster.woken.push_back(&warp);
  }
}

void Block::arrive(Warp& warp, Mask lanes, std::uint32_t barrier, std::uint32_t expected) {
  barriers_in_use_ |= 1U << barrier;
  barriers[barrier].lanes[warp.index] |= lanes;
  barriers[barrier].expected = expected;
  barriers[barrier].clock = std::max(barriers[barrier].clock, warp.clock);
  settle(warp, barrier);
}

void Block::note_exit(Warp& warp, Mask lanes) {
  if (warp.alive == 0) --living_warps;
  if (living_warps == 0 && left_in_shared_ != nullptr) std::ranges::copy(shared, left_in_shared_->begin());
  for_lanes(barriers_in_use_, [&](unsigned barrier) { settle(warp, barrier); });
  cluster.note_exit(warp, lanes);
}

void Block::settle(Warp& warp, std::uint32_t barrier) {
  Barrier& state = barriers[barrier];
  if (warp.alive != 0 && (warp.alive & ~state.lanes[warp.index]) == 0) {
    state.lanes[warp.index] = 0;
    state.warps |= 1U << warp.index;
  }
  const std::uint32_t needed = state.expected == 0 ? living_warps : (state.expected + kLanes - 1) / kLanes;
  if (state.warps == 0 || static_cast<std::uint32_t>(std::popcount(state.warps)) < needed) return;
  for_lanes(state.warps, [&](unsigned index) {
    Warp& waiter = warps[index];
    waiter.resume(Wait::kBlock, barrier, kAllLanes, [](Warp& resumed, const Op& op, Mask lanes) {
      if (op.inner != nullptr) op.inner(resumed, op, lanes);
    });
    waiter.clock = std::max(waiter.clock, state.clock);
    cluster.woken.push_back(&waiter);
  });
  state.warps = state.votes = state.voters = 0;
}

Cluster::Cluster(Grid& grid, std::uint32_t seat) : grid_(grid), arrived_(volume(grid.shape.cluster) * 32) {
  const auto size = static_cast<std::uint32_t>(volume(grid.shape.cluster));
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    blocks.emplace_back(grid, *this, rank, (seat * size + rank) % grid.sm_count);
  }
}

void Cluster::start(std::uint64_t number, std::uint64_t clock) {
  const ptx::Extent& size = grid_.shape.cluster;
  const ptx::Extent& all = grid_.shape.grid;
  position = position_in({all[0] / size[0], all[1] / size[1], all[2] / size[2]}, number);
  living_threads = blocks.size() * volume(grid_.shape.block);
  for (Block& block : blocks) {
    ptx::Extent at = position_in(size, block.rank);
    for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += position[axis] * size[axis];
    block.start(at, clock);
  }
}

void Cluster::arrive(Warp& warp, Mask lanes) {
  arrivals_ += static_cast<unsigned>(std::popcount(lanes & ~arrived(warp)));
  arrived(warp) |= lanes;
  settle(warp.clock);
}

void Cluster::wait(Warp& warp, Mask lanes) { warp.suspend(lanes & arrived(warp), Wait::kCluster); }

void Cluster::note_exit(Warp& warp, Mask lanes) {
  living_threads -= static_cast<unsigned>(std::popcount(lanes));
  arrivals_ -= static_cast<unsigned>(std::popcount(lanes & arrived(warp)));
  arrived(warp) &= ~lanes;
  settle(warp.clock);
}

void Cluster::settle(std::uint64_t clock) {
  if (arrivals_ == 0 || arrivals_ < living_threads) return;
  arrivals_ = 0;
  for (Block& block : blocks) {
    for (Warp& warp : block.warps) {
      arrived(warp) = 0;
      warp.resume(Wait::kCluster, 0, kAllLanes, nullptr);
      warp.clock = std::max(warp.clock, clock);
      woken.push_back(&warp);
    }
  }
}

}  // namespace ptxtune::fake
