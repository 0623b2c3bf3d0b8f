#include "workloads/resident/blueprint.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "workloads/resident/checks.hpp"
#include "workloads/resident/device_image.hpp"
#include "workloads/resident/listing.hpp"
#include "workloads/resident/orders.hpp"
#include "workloads/resident/sizes.hpp"
#include "workloads/resident/space.hpp"
#include "workloads/resident/tuning.hpp"

namespace ptxtune::resident {
namespace {

/// About a second, and at most a gigabyte.
constexpr u32 kDefaultReferenceBudget = 120'000'000;
/// Where the largest result is known, capacities stop at this many times it, which leaves the fused loops room.
constexpr u64 kHeadroom = 16;

std::int64_t read_memory_percent(const Node& workload, const Constants& problem) {
  const auto found = problem.find("memory_percent");
  if (found == problem.end()) return MemoryLimits{}.percent;
  if (found->second < 1 || found->second > 100)
    workload.place.fail("memory_percent is {}; expected 1 to 100", found->second);
  return found->second;
}

Json describe(const Schedule& schedule, const std::vector<LoopAnalysis>& loops, const Query& query) {
  Json ops = Json::array();
  for (std::size_t i = 0; i < schedule.ops.size(); ++i) {
    if (schedule.ops[i].kind != OpKind::kTrace)
      ops.push_back(fmt::format("{}: {}", schedule.ops[i].op_id, schedule.labels[i].text));
  }
  Json described = Json::array();
  for (const LoopAnalysis& loop : loops) {
    const Region& region = schedule.regions[loop.region];
    if (region.flags != kRecursive) continue;
    described.push_back({{"op_id", region.op_id}, {"fusable", loop.fusion.has_value()}});
    if (!loop.fusion) described.back()["obstacle"] = loop.obstacle;
  }
  Json whole = {{"kind", "resident"},
                {"abi_version", kAbiVersion},
                {"slots", schedule.relations.size()},
                {"ops", ops},
                {"loops", described}};
  for (const rules::OrderChoice& choice : query.choices()) whole["orders"][choice.dimension] = choice.orders;
  return whole;
}

class ResidentBlueprint final : public Blueprint {
 public:
  ResidentBlueprint(const WorkloadRequest& request, const Node& workload, std::shared_ptr<const Query> query)
      : query_(std::move(query)),
        orders_(query_, request.dims),
        schedule_(orders_.first()),
        loops_(analyse_loops(schedule_)),
        numberings_(choose_numberings(schedule_, loops_)),
        expected_(read_expectations(request, schedule_)),
        reference_budget_(workload.find("reference_budget")
                              ? read_number(workload.at("reference_budget"), request.problem)
                              : kDefaultReferenceBudget),
        memory_percent_(read_memory_percent(workload, request.problem)),
        sources_(request.kernel_folder / "resident"),
        counts_on_fusing_(workload.find("rules") != nullptr &&
                          std::ranges::count(request.dims, "FUSE", &Dimension::name) == 0) {}

  Plan shared(const StoreData& store) override {
    for (const LoopAnalysis& loop : loops_) {
      if (!loop.fusion)
        log::info("loop {} runs one op at a time: {}", schedule_.regions[loop.region].op_id, loop.obstacle);
    }
    const std::optional<ReferenceRun> reference = run_reference(schedule_, reference_budget_);
    MemoryLimits limits{memory_percent_};
    if (reference) limits.most_rows = std::min(limits.most_rows, kHeadroom * (reference->most_rows + 1));
    const std::vector<AnalysedSchedule> others = orders_.others();
    if (!reference && counts_on_fusing_) mark_spare_slots(schedule_, loops_, others);
    Plan plan;
    plan.workload = describe(schedule_, loops_, *query_);
    plan.sizes = plan_sizes(schedule_, loops_, limits, others);
    plan.buffers = device_buffers(schedule_, store);
    add_checks(plan, schedule_, expected_, reference);
    add_listings(plan, schedule_, store);
    if (!others.empty()) plan.conditions.insert(plan.conditions.begin(), overflow_above(kOtherOrderIds));
    return plan;
  }

  [[nodiscard]] Recipe recipe(const Config& config) const override {
    if (orders_.is_first(config)) return make_recipe(loops_, config, sources_, numberings_);
    const std::optional<AnalysedSchedule> other = orders_.other(config);
    Recipe made = make_recipe(other ? other->loops : loops_, config, sources_, numberings_);
    if (!other) {
      made.over_limit = "these join orders together need more intermediates than the plan has room for";
      return made;
    }
    for (Buffer& table : op_buffers(other->schedule)) made.candidate.buffers.push_back(std::move(table));
    return made;
  }
  [[nodiscard]] std::optional<PlainReference> plain_reference() const override { return unfused_reference(); }

 private:
  std::shared_ptr<const Query> query_;
  Orders orders_;
  Schedule schedule_;
  std::vector<LoopAnalysis> loops_;
  Numberings numberings_;
  Expectations expected_;
  u64 reference_budget_;
  std::int64_t memory_percent_;
  std::filesystem::path sources_;
  bool counts_on_fusing_;  ///< A loop that rules became never starts oddly, and no configuration leaves it unfused.
};

}  // namespace

std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request) {
  std::shared_ptr<const Query> query = query_of(request);
  // A schedule may name any constant, so only the dimensions are left to check.
  workloads::check_dimensions(request, settings_of(*query));
  return std::make_unique<ResidentBlueprint>(request, request.table, std::move(query));
}

}  // namespace ptxtune::resident
