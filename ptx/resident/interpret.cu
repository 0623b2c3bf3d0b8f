// Runs a segment of a schedule one op at a time, as a cooperative grid. Macros: BLOCK.
#include "sequencer.cuh"
#include "set_ops.cuh"

namespace ptxtune::resident {

__shared__ Sequencer sequencer;

__device__ inline u64 run_task(const Header& header, const Task& task) {
  copy_view(operands.out, slot_at(header, task.out).relation);
  copy_view(operands.in0, slot_at(header, task.in0).relation);
  copy_view(operands.in1, slot_at(header, task.in1).relation);
  const Op& op = at<Op>(header.ops)[task.op];
  const OpKind kind = op.kind;
  const Comparison* comparisons = at<Comparison>(header.filter_comparisons) + op.aux_offset;
  if (threadIdx.x == 0) {
    operands.rows0 = task.rows0;
    operands.rows1 = task.rows1;
    if (has_keys(op)) take_keys(op, comparisons);
  }
  __syncthreads();
  if (kind == OpKind::kUnit) return 1;
  if (kind == OpKind::kFilter) return run_filter(comparisons, op.aux_count);
  if (kind == OpKind::kProject) return run_project(at<Expression>(header.project_expressions) + op.aux_offset);
  if (kind <= OpKind::kSemiJoin) return run_join(kind == OpKind::kSemiJoin, (op.flags & kNegated) != 0);
  const bool diff = kind == OpKind::kDiff;
  return run_set_op(diff, !diff && task.in0 == task.in1 ? 0 : task.rows1);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1)
    resident_interpret(const Header* header, Engine given, Segment segment) {
  start_engine(given);
  if (is_leader()) sequencer.start(*header, segment);
  while (true) {
    if (is_leader()) sequencer.advance();
    grid_sync();
    const Task task = control().task;
    if (task.op == kNoIndex) return;
    const u64 rows = run_task(*header, task);
    grid_sync();
    if (is_leader()) sequencer.complete(rows);
  }
}

}  // namespace ptxtune::resident
