#pragma once

#include <cstdint>
#include <vector>

#include "gate/block_range.hpp"
#include "gate/gate.hpp"
#include "gate/value.hpp"

namespace ptxtune::gate {

inline std::uint32_t threads_of(const Launch& launch) { return launch.block[0] * launch.block[1] * launch.block[2]; }

/// All blocks of the grid; of an axis that the runner decides, the first.
BlockRange blocks_of(const Launch& launch);

/// The registers at the start of any launch.
std::vector<Value> initial_registers(const Program& program);
/// The registers at the start of this launch, in any block.
std::vector<Value> initial_registers(const Program& program, const Launch& launch);
/// The same registers, for a range of blocks that begins at `first`.
std::vector<Value> with_block_index(const Program& program, std::vector<Value> registers, const ptx::Extent& first);

/// True when the program reads a block index along an axis whose length the runner decides.
bool reads_open_axis(const Program& program, const Launch& launch);

/// All of a launch that the program can tell: two launches with the same key get the same verdict.
std::vector<std::uint64_t> launch_key(const Program& program, const Launch& launch);

}  // namespace ptxtune::gate
