#include "gate/examine.hpp"

#include <algorithm>

#include "gate/seeds.hpp"
#include "gate/walk.hpp"

namespace ptxtune::gate {
namespace {

/// The most that one pass over a grid may spend; see Evaluator::effort().
constexpr std::uint64_t kStepsByRanges = 8'000'000;
constexpr std::uint64_t kStepsByBlocks = 2'000'000;

struct GridWalk {
  std::optional<Trouble> trouble;
  bool lost_precision = false;
};

GridWalk walk_grid(const Program& program, const Launch& launch, const std::vector<Value>& start, Shrinking shrinking,
                   std::uint64_t steps) {
  GridWalk result;
  std::vector<BlockRange> ranges{blocks_of(launch)};
  while (!ranges.empty() && !(result.trouble && result.trouble->refuses())) {
    const BlockRange range = ranges.back();
    ranges.pop_back();
    Evaluator evaluator(threads_of(launch), range, shrinking);
    evaluator.spend(threads_of(launch) + program.registers);
    std::optional<Trouble> trouble = walk(program, evaluator, with_block_index(program, start, range.first), steps);
    if (trouble) trouble->block_index = range.first;
    keep_gravest(result.trouble, trouble);
    result.lost_precision |= evaluator.lost_precision();
    if (trouble && evaluator.effort() > steps) break;
    steps -= std::min(steps, evaluator.effort());
    for (const BlockRange& rest : range.without(evaluator.blocks())) ranges.push_back(rest);
  }
  return result;
}

}  // namespace

Proof examine_any_launch(const Program& program) {
  Evaluator evaluator(0, {}, Shrinking::kNever);
  std::vector<Value> registers = initial_registers(program);
  return prove_program(program, evaluator, registers);
}

std::optional<Trouble> examine(const Program& program, const Launch& launch) {
  const bool grid_is_open = reads_open_axis(program, launch);
  const BlockRange blocks = blocks_of(launch);
  Evaluator evaluator(threads_of(launch), blocks, Shrinking::kNever);
  const std::vector<Value> start = initial_registers(program, launch);
  std::vector<Value> registers = grid_is_open ? start : with_block_index(program, start, blocks.first);
  const std::optional<Trouble> doubt = prove_program(program, evaluator, registers).doubt;
  if (!doubt) return std::nullopt;

  GridWalk walked = walk_grid(program, launch, start, Shrinking::kAtBounds, kStepsByRanges);
  if (walked.trouble && !walked.trouble->refuses() && walked.lost_precision) {
    walked = walk_grid(program, launch, start, Shrinking::kToOneBlock, kStepsByBlocks);
  }
  if (!walked.trouble) return grid_is_open ? doubt : std::nullopt;
  if (walked.trouble->barrier == nullptr) walked.trouble->barrier = doubt->barrier;
  return walked.trouble;
}

}  // namespace ptxtune::gate
