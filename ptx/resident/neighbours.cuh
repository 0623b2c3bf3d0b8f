#pragma once

#include "rows.cuh"

// Orders values so that those which share rows lie together, and so share words.
//
// Each value starts as a group of its own. In a round, every group draws a lot, and moves into whichever group has the
// lowest among itself and those that it shares a row with. Groups that move into one are laid side by side. So the
// groups nest, and a value's code is the sum of its groups' places, with nothing sorted.
namespace ptxtune::resident {

class Neighbours {
 public:
  __device__ Neighbours(Arena& arena, u32 values)
      : values_(values),
        targets_(at<u64>(arena.take(8 * u64{values}))),
        groups_(take(arena)),
        sizes_(take(arena)),
        next_sizes_(take(arena)),
        places_(take(arena)) {}

  /// Gives each rank a code. `each_link(visit)` shares out calls of `visit(rank, rank)` over the grid. It ends with a
  /// grid_sync().
  template <typename EachLink>
  __device__ void order(u32* codes, const EachLink& each_link) {
    FOR_EACH_IN_GRID (i, values_) {
      groups_[i] = i;
      sizes_[i] = 1;
      codes[i] = 0;
    }
#pragma unroll 1
    for (u32 round = 0; round <= kRounds; ++round) {
      // In the last round, all move into group 0.
      FOR_EACH_IN_GRID (group, values_) {
        targets_[group] = round == kRounds ? 0 : lot(group, round);
        next_sizes_[group] = 0;
      }
      grid_sync();
      if (round < kRounds) {
        each_link([&](u32 left, u32 right) { link(groups_[left], groups_[right], round); });
        grid_sync();
      }
      move(codes);
    }
  }

 private:
  /// Enough for the groups of real graphs to become few.
  static constexpr u32 kRounds = 12;

  __device__ u32* take(Arena& arena) const { return at<u32>(arena.take(4 * u64{values_})); }

  /// Its low half is the group.
  __device__ static u64 lot(u32 group, u32 round) {
    const u64 mixed = join_halves(group, round + 1) * 0x9e3779b97f4a7c15ULL;
    return join_halves(group, (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9ULL >> 32);
  }

  __device__ void link(u32 left, u32 right, u32 round) const {
    const u64 lower = min(lot(left, round), lot(right, round));
    u64* target = targets_ + (static_cast<u32>(lower) == left ? right : left);
    if (lower < *target) atomicMin(target, lower);
  }

  __device__ void move(u32* codes) {
    FOR_EACH_IN_GRID (group, values_) {
      if (sizes_[group] != 0)
        places_[group] = atomicAdd(next_sizes_ + static_cast<u32>(targets_[group]), sizes_[group]);
    }
    grid_sync();
    FOR_EACH_IN_GRID (i, values_) {
      codes[i] += places_[groups_[i]];
      groups_[i] = static_cast<u32>(targets_[groups_[i]]);
    }
    grid_sync();
    u32* const old_sizes = sizes_;
    sizes_ = next_sizes_;
    next_sizes_ = old_sizes;
  }

  u32 values_;
  u64* targets_;  ///< For each group, the lowest lot that it has met.
  u32* groups_;   ///< For each value.
  u32* sizes_;
  u32* next_sizes_;
  u32* places_;  ///< Of each group in its target.
};

}  // namespace ptxtune::resident
