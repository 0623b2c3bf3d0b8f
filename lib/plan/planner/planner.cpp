#include "planner/planner.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/log.hpp"
#include "driver/local_arch.hpp"
#include "formats/families.hpp"
#include "formats/formulas_json.hpp"
#include "planner/interrupts.hpp"

namespace ptxtune::planner {
namespace {

/// The project's code that this GPU would get, where that has features of its own. Else the GPU's.
std::string arch_for(const std::string& gpu, std::vector<Arch> built) {
  std::erase_if(built, [&](const Arch& one) { return !one.runs_on(Arch(gpu)); });
  const auto best = std::ranges::max_element(
      built, {}, [](const Arch& one) { return std::tuple(one.number(), one.is_exact(), one.is_specific()); });
  return best != built.end() && best->is_specific() ? best->name() : gpu;
}

/// For each family, the problem that suits probes best.
std::set<std::size_t> homes_among(const std::deque<ProblemPlanner>& planners) {
  std::deque<formulas::Formulas> all;
  std::vector<FormulatedPlan> plans;
  for (const ProblemPlanner& planner : planners) {
    std::optional<formulas::Formulas> own = formulas::formulas_of(planner.shared(), "the plan");
    if (!own) return {};
    plans.push_back({planner.shared(), all.emplace_back(std::move(*own))});
  }
  std::set<std::size_t> homes;
  for (const std::vector<std::size_t>& own : homes_by_family(families_of(plans), plans)) homes.insert(own.front());
  return homes;
}

}  // namespace

std::uint64_t plannable_count(const spec::Problems& problems) {
  std::uint64_t count = 0;
  std::size_t counted = 0;
  while (counted < problems.size() && count <= kMaxPlanned) count += problems[counted++].space.count();
  if (count <= kMaxPlanned) return count;
  throw InputError(
      "{}: there are {}{} configurations and a plan holds at most {}; narrow the space with constraints or --set, or "
      "search it with `ptxtune tune --evals N`",
      problems.front().spec.file.string(), counted < problems.size() ? "at least " : "", count, kMaxPlanned);
}

Planner::Planner(const spec::Problems& problems, OutputFolder& folder, Pool& pool, MakeBlueprint make_blueprint,
                 const Options& options)
    : problems_(problems),
      arch_(problems.front().spec.arch.value_or("")),
      shop_{folder, &pool, std::move(make_blueprint), options.allow_unsafe_reason, options.caller} {
  const spec::Spec& first = problems.front().spec;
  if (first.has_source()) {
    shop_.toolchain = std::make_unique<compile::Toolchain>(first.compiler);
    pool.post_to_each([this] { shop_.toolchain->first().warm_up(); });
  }
  try {
    for (const spec::Settled& settled : problems) {
      throw_if_interrupted();
      spec::for_problem(settled.spec.problem(), problems.size(), [&] { planners_.emplace_back(settled, shop_); });
    }
  } catch (...) {
    stop();
    throw;
  }
  if (planners_.front().checks_nothing()) {
    log::warn("{} has no buffer with the role \"out\" or \"inout\", so no result is checked", first.file.string());
  }
  if (planners_.front().has_reference_command()) homes_ = homes_among(planners_);
  log::debug("inputs are read");
}

Planner::~Planner() { stop(); }

void Planner::stop() {
  shop_.cancelled = true;
  if (shop_.toolchain) shop_.toolchain->cancel();
  shop_.pool->clear();
}

void Planner::begin(const std::string& local_arch, int cuda_version) {
  if (needs_arch()) arch_ = arch_for(local_arch, project_architectures());
  if (shop_.toolchain)
    shop_.toolchain->aim_at({Arch(arch_).number(), cuda_version != 0 ? cuda_version : driver::local_cuda_version()});
  shop_.sources = std::make_unique<Sources>(shop_.toolchain.get(), problems_.front().spec.file.parent_path(), arch_,
                                            [this](std::size_t number) { return planners_.front().probe(number); });
  // Each further problem comes back to a module, often much later.
  const std::size_t modules_kept = 256 * std::min<std::size_t>(planners_.size(), 4);
  shop_.modules = std::make_unique<Modules>(*shop_.sources, *shop_.pool, modules_kept);
  for (ProblemPlanner& planner : planners_) planner.begin(arch_);
}

Plan Planner::head(std::size_t problem) {
  Plan plan = spec::for_problem(problems_[problem].spec.problem(), problems_.size(),
                                [&] { return planners_[problem].head(homes_.contains(problem)); });
  if (shop_.toolchain && compiler_names_.empty()) {
    const auto naming =
        std::make_shared<std::packaged_task<std::string()>>([this] { return shop_.sources->compiler_names(); });
    std::future<std::string> names = naming->get_future();
    shop_.pool->post_first([naming] { (*naming)(); });
    compiler_names_ = wait_for(names);
  }
  plan.compiler = compiler_names_;
  return plan;
}

}  // namespace ptxtune::planner
