#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/check.hpp"
#include "workloads/epistemic/sizes.hpp"

/// The two trace records, and the checks that an accepted run passes. Constructors throw the size errors.
namespace ptxtune::epistemic {

struct KernelTiming {
  std::uint32_t cuda_event_pairs = 0;
  std::uint32_t timing_sync_ops = 0;
  std::uint64_t kernel_elapsed_nanos = 0;
  bool operator==(const KernelTiming&) const = default;
};

/// What a run does, as opposed to what follows from the sizes.
struct Execution {
  std::uint32_t kernel_launches = 1;
  std::uint32_t host_write_ops = 0;
  KernelTiming kernel_timing;
  bool operator==(const Execution&) const = default;
};

struct CandidateValidationTrace {
  std::uint64_t literal_count = 0;
  std::uint64_t validated_candidates = 0;
  std::uint64_t candidate_assumption_bytes_checked = 0;
  std::uint64_t world_view_bytes_checked = 0;
  std::uint64_t rejection_reason_slots_written = 0;
  Execution execution;

  static CandidateValidationTrace for_counts(std::uint64_t literals, std::uint64_t candidates);
  static CandidateValidationTrace after_run(const Sizes& sizes);
  [[nodiscard]] std::vector<TraceField> fields() const;
  bool operator==(const CandidateValidationTrace&) const = default;
};

enum class MembershipSource { kReducedOutputRowCountOnly, kStableModelTupleBuffer };

struct ModelMembershipTrace {
  std::uint64_t literal_count = 0;
  std::uint64_t candidates_checked = 0;
  std::uint64_t reduction_count = 0;
  std::uint64_t models_per_reduction = 0;
  std::uint64_t model_membership_bytes_written = 0;
  std::uint32_t output_row_count_device_reads = 0;
  std::uint32_t tuple_source_row_count_device_reads = 0;
  std::uint32_t tuple_source_key_column_device_reads = 0;
  std::uint64_t rejection_reason_slots_checked = 0;
  MembershipSource membership_source = MembershipSource::kReducedOutputRowCountOnly;
  Execution execution;

  /// Describes the placeholder.
  static ModelMembershipTrace for_counts(std::uint64_t literals, std::uint64_t candidates, std::uint64_t reductions,
                                         std::uint64_t models);
  static ModelMembershipTrace for_stable_model_tuple_sources_with_key_columns(
      std::uint64_t literals, std::uint64_t candidates, std::uint64_t reductions, std::uint64_t models,
      std::uint64_t sources, std::uint64_t key_columns);
  static ModelMembershipTrace after_run(const Sizes& sizes, bool placeholder);
  [[nodiscard]] std::vector<TraceField> fields() const;
  bool operator==(const ModelMembershipTrace&) const = default;
};

/// Replaces both records' Execution fields with what the runner observes of the launches with these labels, and
/// the counts that acceptance_conditions() judges with those that the kernels kept.
std::vector<TraceField> observed_fields(const std::vector<std::string>& validation_steps,
                                        const std::vector<std::string>& membership_steps, bool reads_sources);

/// The five acceptance checks.
std::vector<Condition> acceptance_conditions(const Sizes& sizes);

}  // namespace ptxtune::epistemic
