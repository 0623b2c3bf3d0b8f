#pragma once

#include "rules.hpp"

// The rules for one op, given the slots' present generations. See rules.hpp.
namespace ptxtune::resident {

/// Whether every field that the op's kind and flags leave unused is zero.
RESIDENT_FUNCTION bool unused_fields_are_zero(const Op& op) {
  u32 unused = op.reserved;
  const bool relational = is_relational(op);
  if (!relational || (op.flags & kWinner) == 0) unused |= op.schema_winner_head | op.schema_winner_id;
  if (op.kind != OpKind::kTrace) unused |= op.scan_delta | op.filter_delta;
  if (op.kind == OpKind::kTestStatus) return (unused | op.flags | op.in1_generation | op.right_key) == 0;
  const u32 inputs = relational ? input_count(op) : op.flags & kGuarded;
  if (!relational) unused |= op.op_id | op.out | op.out_generation | (op.flags & kWinner);
  if (inputs < 1) unused |= op.in0 | op.in0_generation;
  if (inputs < 2) unused |= op.in1 | op.in1_generation;
  if (!has_comparisons(op) && op.kind != OpKind::kProject) unused |= op.aux_offset | op.aux_count;
  if (has_keys(op) && op.aux_count == 0) unused |= op.aux_offset;
  if (!has_keys(op)) unused |= op.left_key | op.right_key;
  if (op.kind != OpKind::kSemiJoin) unused |= op.flags & kNegated;
  return unused == 0;
}

RESIDENT_FUNCTION Fault check_fields(const Header& header, const Region& region, const Op& op) {
  if (op.kind > OpKind::kTrace || op.flags > (kNovelty | kWinner | kNegated) || !unused_fields_are_zero(op))
    return Fault::kOpFields;
  if (op.kind == OpKind::kTestStatus && (op.out == 0 || op.out > static_cast<u32>(Code::kExhausted))) {
    return Fault::kOpFields;
  }
  if (!is_relational(op)) return Fault::kNone;
  const bool may_be_novel = region.flags == kRecursive && (op.kind == OpKind::kDiff || op.kind == OpKind::kProject);
  if ((op.flags & kNovelty) != 0 && !may_be_novel) return Fault::kOpFields;
  if ((op.flags & kWinner) != 0 && op.schema_winner_head >= header.schema_winner_count) return Fault::kOpFields;
  return Fault::kNone;
}

RESIDENT_FUNCTION bool in_scope(const Region& region, u32 slot) { return slot - region.first_slot < region.slot_count; }

RESIDENT_FUNCTION Fault check_input(const Header& header, const Region& region, u32 index, u32 generation) {
  if (!in_scope(region, index)) return Fault::kScope;
  const Slot& slot = at<const Slot>(header.slots)[index];
  return (slot.flags & kDefined) != 0 && slot.generation == generation ? Fault::kNone : Fault::kStaleInput;
}

RESIDENT_FUNCTION Fault check_output(const Header& header, const Region& region, const Op& op) {
  if (!in_scope(region, op.out)) return Fault::kScope;
  if (op.kind == OpKind::kScan) {
    return op.out == op.in0 && op.out_generation == op.in0_generation ? Fault::kNone : Fault::kOutput;
  }
  const Slot& out = at<const Slot>(header.slots)[op.out];
  const bool aliased = (input_count(op) > 0 && op.out == op.in0) || (input_count(op) > 1 && op.out == op.in1);
  const bool next = u64{op.out_generation} - out.generation <= 1;
  return (out.flags & kSource) == 0 && !aliased && next ? Fault::kNone : Fault::kOutput;
}

/// Whether `part`'s widths stand in `whole` from column `first` on.
RESIDENT_FUNCTION bool holds_widths(const View& whole, u32 first, const View& part) {
  for (u32 column = 0; column < part.arity; ++column) {
    if (whole.widths[first + column] != part.widths[column]) return false;
  }
  return true;
}

RESIDENT_FUNCTION bool same_schema(const Slot& a, const Slot& b) {
  return a.schema_tag == b.schema_tag && a.relation.arity == b.relation.arity &&
         holds_widths(a.relation, 0, b.relation);
}

RESIDENT_FUNCTION bool term_fits(const View& in, TermKind kind, u32 column, u64 constant, u32 width) {
  if (kind == TermKind::kConstant) return column == 0 && is_width(width);
  return kind == TermKind::kColumn && constant == 0 && column < in.arity && in.widths[column] == width;
}

RESIDENT_FUNCTION Fault check_filter(const Header& header, const Op& op, const Slot& out, const Slot& in) {
  if (!same_schema(out, in)) return Fault::kSchema;
  if (!within(op.aux_offset, op.aux_count, header.filter_comparison_count)) return Fault::kRange;
  for (u32 i = 0; i < op.aux_count; ++i) {
    const Comparison& test = at<const Comparison>(header.filter_comparisons)[op.aux_offset + i];
    if (test.op > Relop::kGreaterEqual || (test.reserved_zero | test.reserved_one) != 0 ||
        !term_fits(in.relation, test.left_kind, test.left_column, test.left_constant, test.width) ||
        !term_fits(in.relation, test.right_kind, test.right_column, test.right_constant, test.width)) {
      return Fault::kColumn;
    }
  }
  return in.relation.capacity <= header.filter_capacity ? Fault::kNone : Fault::kWorkspace;
}

RESIDENT_FUNCTION Fault check_project(const Header& header, const Op& op, const View& out, const View& in) {
  if (!within(op.aux_offset, op.aux_count, header.project_expression_count)) return Fault::kRange;
  if (op.aux_count != out.arity) return Fault::kSchema;
  for (u32 i = 0; i < op.aux_count; ++i) {
    const Expression& term = at<const Expression>(header.project_expressions)[op.aux_offset + i];
    if (term.reserved != 0 || !term_fits(in, term.kind, term.column, term.constant, term.width)) return Fault::kColumn;
    if (term.width != out.widths[i]) return Fault::kSchema;
  }
  return Fault::kNone;
}

RESIDENT_FUNCTION Fault check_join(const Header& header, const Op& op, const Slot& out, const Slot& in0,
                                   const Slot& in1) {
  const View& left = in0.relation;
  const View& right = in1.relation;
  if (op.left_key >= left.arity || op.right_key >= right.arity ||
      left.widths[op.left_key] != right.widths[op.right_key]) {
    return Fault::kColumn;
  }
  if (op.aux_count >= kMaxArity || !within(op.aux_offset, op.aux_count, header.filter_comparison_count))
    return Fault::kRange;
  for (u32 i = 0; i < op.aux_count; ++i) {
    const Comparison& key = at<const Comparison>(header.filter_comparisons)[op.aux_offset + i];
    if (key.op != Relop::kEqual || (key.reserved_zero | key.reserved_one) != 0 || key.left_kind != TermKind::kColumn ||
        key.right_kind != TermKind::kColumn ||
        !term_fits(left, key.left_kind, key.left_column, key.left_constant, key.width) ||
        !term_fits(right, key.right_kind, key.right_column, key.right_constant, key.width)) {
      return Fault::kColumn;
    }
  }
  const bool copies = op.kind == OpKind::kSemiJoin
                          ? same_schema(out, in0)
                          : out.relation.arity == left.arity + right.arity && holds_widths(out.relation, 0, left) &&
                                holds_widths(out.relation, left.arity, right);
  if (!copies) return Fault::kSchema;
  return right.capacity <= header.join_right_capacity ? Fault::kNone : Fault::kWorkspace;
}

RESIDENT_FUNCTION Fault check_shapes(const Header& header, const Op& op) {
  const Slot* slots = at<const Slot>(header.slots);
  const Slot& out = slots[op.out];
  const Slot& in0 = slots[op.in0];
  const Slot& in1 = slots[op.in1];
  if (op.kind == OpKind::kScan) return Fault::kNone;
  if (op.kind == OpKind::kUnit) return out.relation.arity == 0 ? Fault::kNone : Fault::kSchema;
  if (op.kind == OpKind::kFilter) return check_filter(header, op, out, in0);
  if (op.kind == OpKind::kProject) return check_project(header, op, out.relation, in0.relation);
  if (has_keys(op)) return check_join(header, op, out, in0, in1);
  if (!same_schema(out, in0) || !same_schema(out, in1)) return Fault::kSchema;
  return within(in0.relation.capacity, in1.relation.capacity, header.set_candidate_capacity) ? Fault::kNone
                                                                                             : Fault::kWorkspace;
}

RESIDENT_FUNCTION Fault check_op(const Header& header, const Region& region, const Op& op) {
  Fault fault = check_fields(header, region, op);
  if (fault != Fault::kNone || op.kind == OpKind::kTestStatus) return fault;
  const u32 inputs = is_relational(op) ? input_count(op) : op.flags & kGuarded;
  if (inputs > 0) fault = check_input(header, region, op.in0, op.in0_generation);
  if (fault == Fault::kNone && inputs > 1) fault = check_input(header, region, op.in1, op.in1_generation);
  if (fault != Fault::kNone || !is_relational(op)) return fault;
  fault = check_output(header, region, op);
  return fault != Fault::kNone ? fault : check_shapes(header, op);
}

}  // namespace ptxtune::resident
