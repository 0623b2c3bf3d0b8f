// The dispatch plan's kernel arguments and launches.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ptx/epistemic/arguments.h"
#include "workloads/common/parts.hpp"
#include "workloads/common/record_builder.hpp"
#include "workloads/epistemic/dispatch_plan.hpp"
#include "workloads/epistemic/reference.hpp"
#include "workloads/epistemic/traces.hpp"

namespace ptxtune::epistemic {
namespace {

constexpr std::array<const char*, 6> kStageNames{
    "generate", "propagate", "validate_candidates", "model_membership", "validate_world_views", "constraints"};
constexpr std::uint32_t kMaxSourceTiles = 1024;

template <typename Integer>
std::uint32_t word(Integer value) {
  return static_cast<std::uint32_t>(value);
}

std::uint32_t row_tiles(std::uint64_t rows) {
  return word(workloads::ceil_div(std::max<std::uint64_t>(1, rows), device::kRowThreads));
}

Record relations_argument(const DispatchPlan& plan, const Tuning& tuning) {
  workloads::RecordBuilder<device::Relations> relations;
  relations.point(relations->literals, "literals");
  relations.point(relations->bound_literals, "bound_literals");
  relations.point(relations->heads, "heads");
  relations.point(relations->findings, "zeroed");
  relations.point(relations->slots, "slots");
  relations->literal_count = word(plan.sizes.literals);
  relations->models = plan.problem.models;
  relations->slot_count = plan.problem.membership ? 0 : word(plan.sizes.candidate_bytes());
  relations->placeholder = word(plan.problem.placeholder);
  relations->hash_sources = word(tuning.hash_sources);
  return relations.record();
}

Record candidates_argument(const Problem& problem, const Tuning& tuning) {
  workloads::RecordBuilder<device::Candidates> all;
  all.point(all->assumptions, "candidate_assumptions");
  all.point(all->world_views, "world_views");
  all.point(all->membership, "model_membership");
  all.point(all->reasons, "rejection_reasons");
  all.point(all->violations, "constraint_violation_index");
  all.point(all->validated_by_warp, "validated_by_warp");
  all.point(all->active_literals, "active_literals");
  if (problem.assumptions) all.point(all->given_assumptions, "given_assumptions");
  if (problem.world_views) all.point(all->given_world_views, "given_world_views");
  all.point(all->slots, "slots");
  all.point(all->literals_of_reduction, "literals_of_reduction");
  all.point(all->constraints, "constraints");
  all.point(all->heads, "head_literals");
  all.point(all->findings, "zeroed");
  all->constraint_count = word(problem.constraints.size());
  all->head_count = word(problem.heads.size());
  all->know = problem.literals_where([](const Literal& literal) { return literal.op == Operator::kKnow; });
  all->negated = problem.negated_literals();
  all->bound = problem.row_bound_literals();
  all->items = tuning.items;
  return all.record();
}

Record results_argument(const DispatchPlan& plan) {
  workloads::RecordBuilder<device::Results> results;
  results.point(results->heads, "heads");
  results.point(results->findings, "zeroed");
  results.point(results->final_rows, "final_rows");
  results.point(results->world_views, "world_views");
  results.point(results->reasons, "rejection_reasons");
  results.point(results->accepted, "accepted");
  results.point(results->rejected, "rejected");
  results.point(results->rejected_reasons, "rejected_reasons");
  results.point(results->list_lengths, "list_lengths");
  results.point(results->tile_totals, "zeroed", plan.tile_totals);
  results->candidates = word(plan.sizes.candidates);
  results->row_bytes = word(plan.sizes.row_bytes);
  results->head_count = word(plan.problem.heads.size());
  results->list_tiles = plan.list_tiles;
  results->warp_span = plan.warp_span;
  results->row_tiles = row_tiles(plan.most_output_rows);
  return results.record();
}

class ProgramBuilder {
 public:
  ProgramBuilder(const DispatchPlan& plan, const Tuning& tuning, std::filesystem::path sources)
      : plan_(plan), problem_(plan.problem), tuning_(tuning), sources_(std::move(sources)) {}

  Recipe build() {
    const bool materializes = plan_.last_stage == kLastStage;
    if (materializes || !problem_.heads.empty()) add_clear();
    if (!problem_.heads.empty()) add_source_steps();
    for (const StageRange& stages : tuning_.launches) add_stages(stages);
    if (materializes) {
      const std::uint32_t tiles = plan_.list_tiles + word(problem_.heads.size()) * row_tiles(plan_.most_output_rows);
      add_row_kernel("results.cu", "materialize", {tiles, 1, 1}, {results_argument(plan_)});
    }
    add_coverage();
    for (TraceField& field :
         observed_fields(validation_steps_, membership_steps_, !problem_.heads.empty() && !problem_.placeholder)) {
      recipe_.candidate.trace.push_back(std::move(field));
    }
    return std::move(recipe_);
  }

 private:
  void add(const Unit& unit, Launch launch) {
    if (recipe_.units.empty() || recipe_.units.back() != unit) recipe_.units.push_back(unit);
    recipe_.unit_of_launch.push_back(recipe_.units.size() - 1);
    if (launch.timed) recipe_.candidate.trace.push_back(workloads::step_time(launch.label));
    recipe_.candidate.launches.push_back(std::move(launch));
  }

  void add_row_kernel(const char* file, const std::string& label, const Dim3& grid, std::vector<Arg> args) {
    add({.file = sources_ / file}, {.label = label,
                                    .entry = "epistemic_" + label,
                                    .grid = grid,
                                    .block = {device::kRowThreads, 1, 1},
                                    .args = std::move(args)});
  }

  void add_coverage() {
    add({.file = sources_ / "coverage.cu"},
        {.label = "coverage",
         .entry = "epistemic_coverage",
         .grid = {1, 1, 1},
         .block = {device::kRowThreads, 1, 1},
         .args = {BufferArg{"validated_by_warp"}, ScalarArg{ElementType::kU32, validating_warps_},
                  ScalarArg{ElementType::kU32, plan_.sizes.literals}, BufferArg{"coverage"}},
         .timed = false});
  }

  void add_clear() {
    const std::uint64_t words = plan_.zeroed_bytes / sizeof(device::u32);
    add_row_kernel("clear.cu", "clear", {row_tiles(words), 1, 1},
                   {BufferArg{"zeroed"}, ScalarArg{ElementType::kU64, words}, BufferArg{"final_rows"},
                    ScalarArg{ElementType::kU32, problem_.heads.size()}});
  }

  void add_source_steps() {
    const auto add_step = [&](const char* label, const Dim3& grid) {
      add_row_kernel("sources.cu", label, grid, {relations_argument(plan_, tuning_)});
      membership_steps_.emplace_back(label);
    };
    const std::uint32_t source_tiles = row_tiles(plan_.most_source_rows);
    const std::uint32_t output_tiles = row_tiles(plan_.most_output_rows);
    const std::uint32_t bound = word(std::popcount(problem_.row_bound_literals()));
    add_step("sources", {source_tiles, word(plan_.sizes.literals), 1});
    if (bound != 0 && tuning_.hash_sources) add_step("probe", {output_tiles, bound, 1});
    if (bound != 0 && !tuning_.hash_sources)
      add_step("scan", {output_tiles, bound, std::min(source_tiles, kMaxSourceTiles)});
    add_step("slots",
             {std::max(output_tiles, row_tiles(plan_.sizes.candidate_bytes())), 1 + word(problem_.heads.size()), 1});
  }

  void add_stages(const StageRange& stages) {
    const auto macro = [](auto value) { return DimValue{static_cast<std::int64_t>(value)}; };
    const Unit unit{.file = sources_ / "candidates.cu",
                    .macros = {{"LITERALS", macro(plan_.sizes.literals)},
                               {"REDUCTIONS", macro(problem_.reductions)},
                               {"MODELS", macro(problem_.models)},
                               {"ROW_BYTES", macro(plan_.sizes.row_bytes)},
                               {"VECTOR", macro(tuning_.vector_bytes)},
                               {"LANES", macro(tuning_.lanes)},
                               {"GIVEN_ASSUMPTIONS", macro(problem_.assumptions.has_value())},
                               {"GIVEN_WORLD_VIEWS", macro(problem_.world_views.has_value())},
                               {"GIVEN_MEMBERSHIP", macro(problem_.membership.has_value())}}};
    const std::string label = stages.first == stages.last ? kStageNames[stages.first - 1]
                                                          : fmt::format("stages_{}_to_{}", stages.first, stages.last);
    const std::uint32_t lanes = stages.has(4) || stages.has(5) ? tuning_.lanes : 1;
    add(unit, {.label = label,
               .entry = fmt::format("ptxtune::epistemic::device::epistemic_stages<{}, {}>", stages.first, stages.last),
               .grid = {word(workloads::ceil_div(plan_.sizes.candidates, tuning_.block / lanes * tuning_.items)), 1, 1},
               .block = {tuning_.block, 1, 1},
               .args = {candidates_argument(problem_, tuning_)}});
    if (stages.has(3)) {
      validation_steps_.push_back(label);
      validating_warps_ = recipe_.candidate.launches.back().grid[0] * (tuning_.block / 32);
    }
    if (stages.has(4)) membership_steps_.push_back(label);
  }

  const DispatchPlan& plan_;
  const Problem& problem_;
  const Tuning& tuning_;
  std::filesystem::path sources_;
  Recipe recipe_;
  std::uint32_t validating_warps_ = 0;
  std::vector<std::string> validation_steps_;
  std::vector<std::string> membership_steps_;
};

}  // namespace

Recipe DispatchPlan::program(const Tuning& tuning, const std::filesystem::path& sources) const {
  return ProgramBuilder(*this, tuning, sources).build();
}

}  // namespace ptxtune::epistemic
