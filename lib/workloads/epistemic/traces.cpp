#include "workloads/epistemic/traces.hpp"

#include <cstddef>

#include "base/error.hpp"
#include "ptx/epistemic/arguments.h"

namespace ptxtune::epistemic {
namespace {

constexpr std::string_view kValidation = "candidate_validation";
constexpr std::string_view kMembership = "model_membership";

using NamedCounts = std::vector<std::pair<std::string_view, std::uint64_t>>;

struct ExecutionField {
  std::string_view name;
  Observation::Kind observed;
  std::uint64_t value;
};

std::array<ExecutionField, 5> execution_fields(const Execution& execution) {
  using enum Observation::Kind;
  const KernelTiming& timing = execution.kernel_timing;
  return {{{"kernel_launches", kKernelLaunches, execution.kernel_launches},
           {"host_write_ops", kHostWriteOps, execution.host_write_ops},
           {"kernel_timing.cuda_event_pairs", kEventPairs, timing.cuda_event_pairs},
           {"kernel_timing.timing_sync_ops", kTimingSyncs, timing.timing_sync_ops},
           {"kernel_timing.kernel_elapsed_nanos", kElapsedNanos, timing.kernel_elapsed_nanos}}};
}

std::vector<TraceField> constant_fields(std::string_view record, NamedCounts counts, const Execution& execution) {
  for (const ExecutionField& field : execution_fields(execution)) counts.emplace_back(field.name, field.value);
  std::vector<TraceField> fields;
  fields.reserve(counts.size());
  for (const auto& [name, value] : counts) {
    fields.push_back({.path = fmt::format("{}.{}", record, name), .source = TraceConstant{value}});
  }
  return fields;
}

}  // namespace

CandidateValidationTrace CandidateValidationTrace::for_counts(std::uint64_t literals, std::uint64_t candidates) {
  require_positive("literals", literals);
  require_positive("candidates", candidates);
  const std::uint64_t bytes = checked_product("candidates x literals", {candidates, literals});
  require_32_bits("the number of literals", literals);
  require_32_bits("the number of candidates", candidates);
  return {literals, candidates, bytes, candidates, candidates};
}

CandidateValidationTrace CandidateValidationTrace::after_run(const Sizes& sizes) {
  CandidateValidationTrace trace = for_counts(sizes.literals, sizes.candidates);
  trace.world_view_bytes_checked *= sizes.packed_bytes();
  return trace;
}

std::vector<TraceField> CandidateValidationTrace::fields() const {
  return constant_fields(kValidation,
                         {{"literal_count", literal_count},
                          {"validated_candidates", validated_candidates},
                          {"candidate_assumption_bytes_checked", candidate_assumption_bytes_checked},
                          {"world_view_bytes_checked", world_view_bytes_checked},
                          {"rejection_reason_slots_written", rejection_reason_slots_written}},
                         execution);
}

ModelMembershipTrace ModelMembershipTrace::for_counts(std::uint64_t literals, std::uint64_t candidates,
                                                      std::uint64_t reductions, std::uint64_t models) {
  require_positive("literals", literals);
  require_positive("candidates", candidates);
  require_positive("reductions", reductions);
  require_positive("model slots", models);
  constexpr std::string_view kBytes = "candidates x reductions x models x literals";
  const std::uint64_t bytes = checked_product(kBytes, {candidates, reductions, models, literals});
  require_32_bits(kBytes, bytes);
  return {literals, candidates, reductions, models, bytes, 1, 0, 0, candidates};
}

ModelMembershipTrace ModelMembershipTrace::for_stable_model_tuple_sources_with_key_columns(
    std::uint64_t literals, std::uint64_t candidates, std::uint64_t reductions, std::uint64_t models,
    std::uint64_t sources, std::uint64_t key_columns) {
  ModelMembershipTrace trace = for_counts(literals, candidates, reductions, models);
  require_positive("tuple sources", sources);
  require_32_bits("the number of tuple sources", sources);
  require_32_bits("the number of key columns", key_columns);
  trace.output_row_count_device_reads = 0;
  trace.tuple_source_row_count_device_reads = trace.execution.kernel_launches = static_cast<std::uint32_t>(sources);
  trace.tuple_source_key_column_device_reads = static_cast<std::uint32_t>(key_columns);
  trace.membership_source = MembershipSource::kStableModelTupleBuffer;
  return trace;
}

ModelMembershipTrace ModelMembershipTrace::after_run(const Sizes& sizes, bool placeholder) {
  if (placeholder) return for_counts(sizes.literals, sizes.candidates, sizes.reductions, sizes.models);
  ModelMembershipTrace trace = for_stable_model_tuple_sources_with_key_columns(
      sizes.literals, sizes.candidates, sizes.reductions, sizes.models, sizes.literals, sizes.key_columns);
  trace.output_row_count_device_reads = trace.tuple_source_row_count_device_reads;
  return trace;
}

std::vector<TraceField> ModelMembershipTrace::fields() const {
  const NamedCounts counts{{"literal_count", literal_count},
                           {"candidates_checked", candidates_checked},
                           {"reduction_count", reduction_count},
                           {"models_per_reduction", models_per_reduction},
                           {"model_membership_bytes_written", model_membership_bytes_written},
                           {"output_row_count_device_reads", output_row_count_device_reads},
                           {"tuple_source_row_count_device_reads", tuple_source_row_count_device_reads},
                           {"tuple_source_key_column_device_reads", tuple_source_key_column_device_reads},
                           {"rejection_reason_slots_checked", rejection_reason_slots_checked},
                           {"membership_source", static_cast<std::uint64_t>(membership_source)}};
  std::vector<TraceField> all = constant_fields(kMembership, counts, execution);
  all[counts.size() - 1].names = {{0, "ReducedOutputRowCountOnly"}, {1, "StableModelTupleBuffer"}};
  return all;
}

std::vector<TraceField> observed_fields(const std::vector<std::string>& validation_steps,
                                        const std::vector<std::string>& membership_steps, bool reads_sources) {
  std::vector<TraceField> fields;
  for (const auto& [record, steps] : {std::pair{kValidation, validation_steps}, {kMembership, membership_steps}}) {
    for (const ExecutionField& field : execution_fields({})) {
      // A host write anywhere in the run counts against both records.
      const bool whole_run = field.observed == Observation::Kind::kHostWriteOps;
      fields.push_back({.path = fmt::format("{}.{}", record, field.name),
                        .source = Observation{field.observed, whole_run ? std::vector<std::string>() : steps}});
    }
  }
  const auto add_count = [&](std::string_view record, std::string_view name, DeviceValue value) {
    fields.push_back({.path = fmt::format("{}.{}", record, name), .source = std::move(value)});
  };
  const auto covered = [](std::size_t offset) { return DeviceValue{"coverage", offset, ElementType::kU64}; };
  add_count(kValidation, "validated_candidates", covered(offsetof(device::Coverage, candidates)));
  add_count(kValidation, "candidate_assumption_bytes_checked", covered(offsetof(device::Coverage, assumption_bytes)));
  add_count(kValidation, "world_view_bytes_checked", covered(offsetof(device::Coverage, world_view_bytes)));
  add_count(kValidation, "rejection_reason_slots_written", covered(offsetof(device::Coverage, candidates)));
  if (reads_sources)
    add_count(kMembership, "tuple_source_key_column_device_reads", {"zeroed", offsetof(device::Findings, key_columns)});
  return fields;
}

std::vector<Condition> acceptance_conditions(const Sizes& sizes) {
  const auto of_both = [](std::string_view test) {
    return fmt::format("{0}.{2} and {1}.{2}", kValidation, kMembership, test);
  };
  return {
      {"require_matches_candidate_generation",
       fmt::format("{0}.validated_candidates == {1} and {0}.candidate_assumption_bytes_checked == {2} and "
                   "{0}.world_view_bytes_checked == {3} and {0}.rejection_reason_slots_written == {1}",
                   kValidation, sizes.candidates, sizes.candidates * sizes.literals,
                   sizes.candidates * sizes.packed_bytes()),
       fmt::format("validation does not cover the {} candidates of {} literals that were generated", sizes.candidates,
                   sizes.literals)},
      {"require_stable_model_tuple_source", "model_membership.membership_source == 1",
       "membership came from the placeholder, whose results are not an answer"},
      {"require_planned_tuple_key_column_reads",
       fmt::format("model_membership.tuple_source_key_column_device_reads == {}", sizes.key_columns),
       fmt::format(
           "{{model_membership.tuple_source_key_column_device_reads}} key columns were read, but the sources have {}",
           sizes.key_columns)},
      {"residency", of_both("host_write_ops == 0"), "the host wrote to the device during the run"},
      {"timing",
       of_both("kernel_timing.kernel_elapsed_nanos > 0") + " and " + of_both("kernel_timing.timing_sync_ops > 0"),
       "candidate validation or model membership was not timed"},
  };
}

}  // namespace ptxtune::epistemic
