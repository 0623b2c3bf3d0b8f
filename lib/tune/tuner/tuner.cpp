#include "tuner/tuner.hpp"

#include "base/process.hpp"
#include "tuner/job.hpp"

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
  return Job(problems, options, {compilers(options.planner), news_, &runner_.value()}).tune();
}

std::vector<Plan> Tuner::plan(const spec::Problems& problems, const std::filesystem::path& folder,
                              const planner::Options& options) {
  News own;
  return Job(problems, {.folder = folder, .planner = options}, {compilers(options), own}).plan();
}

}  // namespace ptxtune::tune
