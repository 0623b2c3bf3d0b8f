#include "tuner/tuner.hpp"

#include "base/process.hpp"
#include "tuner/job.hpp"
#include "tuner/whole_program.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::tune {

Tuner::~Tuner() {
  if (runner_) runner_->dismiss();  // Its workers end while the compilers do.
}

planner::Pool& Tuner::compilers(const planner::Options& options) {
  const unsigned threads = options.jobs != 0 ? options.jobs : core_count();
  if (!compilers_ || compilers_->size() != threads) compilers_.emplace(threads);
  return *compilers_;
}

void Tuner::prepare(const RunOptions& options) {
  news_.clear();  // First, so that a runner which fits still has its end to tell.
  if (!runner_ || !runner_->fits(options)) {
    runner_.reset();
    news_.clear();
    runner_.emplace(options, news_);
  }
}

Tuned Tuner::tune(const spec::Problems& problems, const Options& options) {
  prepare(options.run);
  Options own = options;
  const RunJob run_job = [&](const spec::Problems& settled, const planner::MakeBlueprint& make_blueprint) {
    Tuned tuned = Job(settled, own, {compilers(options.planner), news_, make_blueprint, &runner_.value()}).tune();
    own.run.fresh = false;
    return tuned;
  };
  return is_program(problems) ? tune_program(problems, options, run_job) : run_job(problems, workloads::make_blueprint);
}

std::vector<Plan> Tuner::plan(const spec::Problems& problems, const std::filesystem::path& folder,
                              const planner::Options& options) {
  const Options all{.folder = folder, .planner = options};
  std::vector<Plan> plans;
  const RunJob run_job = [&](const spec::Problems& settled, const planner::MakeBlueprint& make_blueprint) {
    News own;
    plans = Job(settled, all, {compilers(options), own, make_blueprint}).plan();
    return Tuned{};
  };
  is_program(problems) ? tune_program(problems, all, run_job) : run_job(problems, workloads::make_blueprint);
  return plans;
}

}  // namespace ptxtune::tune
