#include "workloads/epistemic/expectations.hpp"

#include <algorithm>

#include "arrays/digest.hpp"
#include "base/files.hpp"
#include "workloads/epistemic/reference.hpp"
#include "workloads/epistemic/traces.hpp"

namespace ptxtune::epistemic {
namespace {

void expect_bytes(Plan& plan, const std::string& buffer, std::uint64_t digest,
                  const std::optional<DeviceValue>& count = std::nullopt) {
  plan.checks.emplace_back(DigestCheck{buffer, digest, count});
  plan.outputs.push_back({buffer, {buffer}, count});
}

/// One check takes only so many columns, so a wider relation gets several.
void expect_rows(Plan& plan, const Problem& problem, std::size_t h, const std::vector<Row>& rows) {
  const Head& head = problem.heads[h];
  const DeviceValue count{"final_rows", sizeof(std::uint32_t) * h};
  const std::vector<std::size_t> columns = problem.final_columns(head);
  std::size_t first = 0;
  do {
    RowsCheck check{.name = head.name, .count = count, .rows = rows.size()};
    std::vector<std::size_t> widths;
    for (std::size_t i = first; i < std::min(columns.size(), first + RowsCheck::kMaxColumns); ++i) {
      const std::string buffer = final_column_name(problem, head, columns[i]);
      check.columns.push_back(buffer);
      widths.push_back(size_of(element_type(problem.relations[head.relation].columns[columns[i]].type)));
      plan.outputs.push_back({buffer, {buffer}, count});
    }
    std::uint64_t checksum = 0;
    for (const Row& row : rows) checksum += row_hash(std::span(row).subspan(first, widths.size()), widths);
    check.checksum = checksum;
    plan.checks.emplace_back(std::move(check));
    first += RowsCheck::kMaxColumns;
  } while (first < columns.size());
  plan.trace.push_back({.path = "rows." + head.name, .source = count});
}

void expect_results(Plan& plan, const Problem& problem, const Reference& reference) {
  const DeviceValue accepted{"list_lengths"};
  const DeviceValue rejected{"list_lengths", sizeof(std::uint32_t)};
  expect_bytes(plan, "accepted", byte_digest(bytes_of(reference.accepted)), accepted);
  expect_bytes(plan, "rejected", byte_digest(bytes_of(reference.rejected)), rejected);
  expect_bytes(plan, "rejected_reasons", byte_digest(bytes_of(reference.rejected_reasons)), rejected);
  plan.trace.push_back({.path = "accepted", .source = accepted});
  plan.trace.push_back({.path = "rejected", .source = rejected});
  for (std::size_t h = 0; h < problem.heads.size(); ++h) expect_rows(plan, problem, h, reference.final_rows[h]);
  if (!problem.heads.empty()) plan.outputs.push_back({"final_rows", {"final_rows"}});
  if (!problem.symbols.empty()) plan.outputs.push_back({"symbols", {"symbols"}});
}

}  // namespace

void add_expectations(const DispatchPlan& dispatch, Plan& plan) {
  const Problem& problem = dispatch.problem;
  plan.trace = CandidateValidationTrace::after_run(dispatch.sizes).fields();
  for (TraceField& field : ModelMembershipTrace::after_run(dispatch.sizes, problem.placeholder).fields()) {
    plan.trace.push_back(std::move(field));
  }
  plan.conditions = acceptance_conditions(dispatch.sizes);

  const Reference reference(problem, dispatch.last_stage);
  expect_bytes(plan, "candidate_assumptions", byte_digest(bytes_of(reference.assumptions)));
  if (!problem.membership) {
    ByteDigest membership;
    for (std::uint32_t c = 0; c < dispatch.sizes.candidates; ++c) membership.add(reference.membership(c));
    expect_bytes(plan, "model_membership", membership.value());
  }
  expect_bytes(plan, "rejection_reasons", byte_digest(bytes_of(reference.reasons)));
  expect_bytes(plan, "constraint_violation_index", byte_digest(bytes_of(reference.violations)));
  expect_bytes(plan, "world_views", byte_digest(bytes_of(reference.world_views)));
  if (dispatch.last_stage == kLastStage) expect_results(plan, problem, reference);
}

}  // namespace ptxtune::epistemic
