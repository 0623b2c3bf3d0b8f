#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/epistemic/tuning.hpp"

namespace ptxtune::epistemic {

/// A hash table inside the buffer `zeroed`.
struct TablePlace {
  std::uint64_t offset = 0;  ///< In bytes.
  std::uint64_t slots = 0;   ///< A power of two, or 0 for no table.
};

/// Owns every size and place on the device, for a run up to `last_stage`. The problem must outlive it.
struct DispatchPlan {
  DispatchPlan(const Problem& checked, int last);

  const Problem& problem;
  int last_stage;
  Sizes sizes;
  std::uint32_t most_source_rows = 0;
  std::uint32_t most_output_rows = 0;
  std::uint32_t list_tiles = 0;
  std::uint32_t warp_span = 0;

  // The buffer `zeroed` starts with the kernels' Findings. Offsets are in bytes.
  std::uint64_t tile_totals = 0;
  std::vector<std::uint64_t> row_hits;    ///< For each head.
  std::vector<TablePlace> head_tables;    ///< For each head.
  std::vector<TablePlace> source_tables;  ///< For each literal.
  std::uint64_t zeroed_bytes = 0;

  /// The inputs, the descriptors, the stages' buffers and the scratch.
  [[nodiscard]] std::vector<Buffer> buffers(const StoreData& store) const;
  /// The kernels and launches. `sources` is the folder ptx/epistemic.
  [[nodiscard]] Recipe program(const Tuning& tuning, const std::filesystem::path& sources) const;
};

std::string input_column_name(const Relation& relation, std::size_t column);
std::string final_column_name(const Problem& problem, const Head& head, std::size_t column);

/// The read-only records through which the kernels find literals, keys, heads and constraints.
std::vector<Buffer> descriptor_buffers(const DispatchPlan& plan);

}  // namespace ptxtune::epistemic
