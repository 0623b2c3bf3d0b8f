#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/ifds/problem.hpp"
#include "workloads/ifds/tuning.hpp"

namespace ptxtune::ifds {

struct Layout {
  Shape shape;
  std::uint32_t intra_count = 0;
  std::uint32_t inter_count = 0;
  std::uint32_t gen_count = 0;
  std::uint32_t kill_count = 0;
  std::uint32_t nodes = 0;
  bool operator==(const Layout&) const = default;
};

/// Owns every size, so that no caller computes its own.
struct DispatchPlan {
  Layout layout;
  /// Identity of the program: the layout and `max_col_count`, not the rules' contents.
  std::string program_key;
  Dim3 grid{1, 1, 1};  ///< Of the first launch, under every tuning.
  // The words in each column of a rule list: its count, and at least 1.
  std::uint32_t intra_field_words = 1;
  std::uint32_t inter_field_words = 1;
  std::uint32_t gen_field_words = 1;
  std::uint32_t kill_field_words = 1;

  std::uint32_t row_ptr_words = 1;  ///< One more than the nodes.
  std::uint32_t col_idx_words = 1;  ///< `max_col_count`, and at least 1.
  std::uint32_t col_len_words = 1;
  std::uint32_t row_cursor_words = 1;  ///< One more than the slots.
  std::uint32_t killed_words = 1;      ///< A word for every 16 facts of each slot.
  /// A bound on the edges: the facts, for each edge rule, plus the gen rules at each intra rule's source block.
  std::uint32_t max_col_count = 0;

  // The sizes of the remaining scratch; ptx/ifds/arguments.h says what each part holds.
  std::uint32_t slots = 0;  ///< The most blocks that an edge can leave: the fewer of blocks and edge rules.
  std::uint32_t kill_words_per_slot = 0;
  std::uint32_t rank_words = 0;
  std::uint32_t listed_rules = 0;
  std::array<std::uint32_t, 4> index_tiles{};

  /// In the order of list_kinds().
  [[nodiscard]] std::array<std::uint32_t, 4> field_words() const {
    return {intra_field_words, inter_field_words, gen_field_words, kill_field_words};
  }
  /// The outputs and the scratch.
  [[nodiscard]] std::vector<Buffer> device_buffers() const;
  /// The kernels and launches that carry the plan out. `sources` is the folder ptx/ifds.
  [[nodiscard]] Recipe program(const Tuning& tuning, const std::filesystem::path& sources) const;
};

/// Throws InputError, starting with `origin`, for a rule outside the shape or a count that does not fit 32 bits.
DispatchPlan plan_dispatch(const Problem& problem, std::string_view origin);

/// `program_key` with a fingerprint of each rule list. Candidates with equal keys share one upload.
std::string static_input_key(const DispatchPlan& plan, const Problem& problem);

Json describe(const DispatchPlan& plan);

}  // namespace ptxtune::ifds
