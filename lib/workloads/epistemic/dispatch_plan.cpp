#include "workloads/epistemic/dispatch_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/files.hpp"
#include "ptx/epistemic/arguments.h"
#include "workloads/common/parts.hpp"
#include "workloads/epistemic/reference.hpp"

namespace ptxtune::epistemic {
namespace {

using workloads::ceil_div;
using workloads::device_buffer;
using workloads::input_buffer;

/// Each tile of the candidate lists reads the totals of all earlier ones, so there must be few.
constexpr std::uint64_t kMaxListTiles = 1024;

std::string stored_cells(const Column& column) {
  const std::size_t width = size_of(element_type(column.type));
  std::string bytes;
  for (const Bits& cell : column.cells) bytes.append(reinterpret_cast<const char*>(&cell), width);
  return bytes;
}

void add_inputs(const Problem& problem, const StoreData& store, std::vector<Buffer>& buffers) {
  std::vector<std::uint32_t> row_counts;
  for (const Relation& relation : problem.relations) {
    row_counts.push_back(relation.rows);
    for (std::size_t i = 0; i < relation.columns.size(); ++i) {
      const Column& column = relation.columns[i];
      buffers.push_back(
          input_buffer(input_column_name(relation, i), element_type(column.type), stored_cells(column), store));
    }
  }
  buffers.push_back(input_buffer("row_counts", ElementType::kU32, bytes_of(row_counts), store));
  const auto add_bytes = [&](const char* name, const std::optional<std::string>& bytes) {
    if (bytes) buffers.push_back(input_buffer(name, ElementType::kU8, *bytes, store));
  };
  add_bytes("given_assumptions", problem.assumptions);
  add_bytes("given_world_views", problem.world_views);
  add_bytes("model_membership", problem.membership);
  std::string symbols;
  for (const std::string& symbol : problem.symbols) symbols += symbol + "\n";
  if (!symbols.empty()) add_bytes("symbols", symbols);
}

void add_results(const DispatchPlan& plan, std::vector<Buffer>& buffers) {
  const Problem& problem = plan.problem;
  for (const char* list : {"accepted", "rejected", "rejected_reasons"}) {
    buffers.push_back(device_buffer(list, ElementType::kU32, plan.sizes.candidates, Role::kOut));
  }
  buffers.push_back(device_buffer("list_lengths", ElementType::kU32, 2, Role::kOut));
  for (const Head& head : problem.heads) {
    const Relation& output = problem.relations[head.relation];
    for (const std::size_t column : problem.final_columns(head)) {
      buffers.push_back(device_buffer(final_column_name(problem, head, column),
                                      element_type(output.columns[column].type), output.rows, Role::kOut));
    }
  }
}

}  // namespace

DispatchPlan::DispatchPlan(const Problem& checked, int last)
    : problem(checked), last_stage(last), sizes(sizes_of(checked)) {
  warp_span = static_cast<std::uint32_t>(32 * ceil_div(sizes.candidates, kMaxListTiles * device::kRowThreads));
  list_tiles = static_cast<std::uint32_t>(ceil_div(sizes.candidates, warp_span * (device::kRowThreads / 32)));

  const auto take = [&](std::uint64_t bytes) {
    return std::exchange(zeroed_bytes, zeroed_bytes + ceil_div(bytes, 8) * 8);
  };
  const auto table = [&](bool needed, std::uint64_t rows) {
    const std::uint64_t slots = needed ? std::bit_ceil(2 * rows + 1) : 0;
    return TablePlace{take(sizeof(device::u32) * slots), slots};
  };
  take(sizeof(device::Findings));
  tile_totals = take(sizeof(device::u64) * list_tiles);
  for (const Head& head : problem.heads) {
    const std::uint32_t rows = problem.relations[head.relation].rows;
    most_output_rows = std::max(most_output_rows, rows);
    row_hits.push_back(take(sizeof(device::u32) * rows));
    head_tables.push_back(table(head.projection.has_value(), rows));
  }
  if (problem.heads.empty()) return;
  for (const Literal& literal : problem.literals) {
    const std::uint32_t rows = problem.relations[literal.source].rows;
    most_source_rows = std::max(most_source_rows, rows);
    source_tables.push_back(table(literal.row_bound(), rows));
  }
}

std::vector<Buffer> DispatchPlan::buffers(const StoreData& store) const {
  using enum ElementType;
  std::vector<Buffer> all = descriptor_buffers(*this);
  add_inputs(problem, store, all);
  all.push_back(device_buffer("candidate_assumptions", kU8, sizes.candidates * sizes.literals, Role::kOut));
  all.push_back(device_buffer("world_views", kU8, sizes.candidates * sizes.row_bytes, Role::kOut));
  if (!problem.membership) all.push_back(device_buffer("model_membership", kU8, sizes.membership_bytes(), Role::kOut));
  all.push_back(device_buffer("rejection_reasons", kU32, sizes.candidates, Role::kOut));
  all.push_back(device_buffer("constraint_violation_index", kU32, sizes.candidates, Role::kOut));
  all.push_back(device_buffer("final_rows", kU32, problem.heads.size(), Role::kOut));
  if (last_stage == kLastStage) add_results(*this, all);
  // As outputs, these are poisoned before a checking run. A warp has a candidate at least, or pads the last block.
  all.push_back(device_buffer("validated_by_warp", kU32, sizes.candidates + 32, Role::kOut));
  all.push_back(device_buffer("coverage", kU8, sizeof(device::Coverage), Role::kOut));
  all.push_back(device_buffer("zeroed", kU32, zeroed_bytes / sizeof(device::u32)));
  all.push_back(device_buffer("slots", kU8, problem.membership ? 0 : sizes.candidate_bytes()));
  all.push_back(device_buffer("active_literals", kU32, sizes.candidates));
  return all;
}

std::string input_column_name(const Relation& relation, std::size_t column) {
  return fmt::format("in.{}.{}", relation.name, relation.columns[column].name);
}

std::string final_column_name(const Problem& problem, const Head& head, std::size_t column) {
  return fmt::format("{}.{}", head.name, problem.relations[head.relation].columns[column].name);
}

}  // namespace ptxtune::epistemic
