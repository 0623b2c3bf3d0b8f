#include "planner/planner.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/log.hpp"
#include "base/process.hpp"
#include "driver/local_arch.hpp"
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

}  // namespace

void add_to_plan(Plan& plan, Built built) {
  built.rethrow_failure();
  plan.min_driver = std::max(plan.min_driver, built.min_driver);
  if (auto* candidate = std::get_if<Candidate>(&built.result)) plan.candidates.push_back(std::move(*candidate));
  if (auto* excluded = std::get_if<Excluded>(&built.result)) plan.excluded.push_back(std::move(*excluded));
}

Planner::Planner(const spec::Problems& problems, OutputFolder& folder, const Options& options)
    : problems_(problems),
      arch_(problems.front().spec.arch.value_or("")),
      shop_{folder, options.jobs != 0 ? options.jobs : core_count(), options.allow_unsafe_reason} {
  const spec::Spec& first = problems.front().spec;
  if (first.has_source()) shop_.toolchain = std::make_unique<compile::Toolchain>(first.compiler);
  shop_.pool = std::make_unique<Pool>(shop_.jobs, [toolchain = shop_.toolchain.get()]() {
    if (toolchain != nullptr) toolchain->first().warm_up();
  });
  for (const spec::Settled& settled : problems) {
    throw_if_interrupted();
    spec::for_problem(settled.spec.problem(), problems.size(), [&] { planners_.emplace_back(settled, shop_); });
  }
  if (planners_.front().checks_nothing()) {
    log::warn("{} has no buffer with the role \"out\" or \"inout\", so no result is checked", first.file.string());
  }
  log::debug("inputs are read");
}

Planner::~Planner() {
  shop_.cancelled = true;
  if (shop_.toolchain) shop_.toolchain->cancel();
  shop_.pool->stop();
}

void Planner::begin(const std::string& local_arch, int cuda_version) {
  if (needs_arch()) arch_ = arch_for(local_arch, project_architectures());
  if (shop_.toolchain)
    shop_.toolchain->aim_at({Arch(arch_).number(), cuda_version != 0 ? cuda_version : driver::local_cuda_version()});
  shop_.sources = std::make_unique<Sources>(shop_.toolchain.get(), problems_.front().spec.file.parent_path(), arch_,
                                            [this](std::size_t number) { return planners_.front().probe(number); });
  // A sweep comes back to a module for each further problem, often much later.
  constexpr std::size_t kModulesKept = 256;
  shop_.modules =
      std::make_unique<Modules>(*shop_.sources, *shop_.pool, shop_.jobs, kModulesKept * (planners_.size() > 1 ? 4 : 1));
  for (ProblemPlanner& planner : planners_) planner.begin(arch_);
}

Plan Planner::head(std::size_t problem) {
  Plan plan =
      spec::for_problem(problems_[problem].spec.problem(), problems_.size(), [&] { return planners_[problem].head(); });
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
