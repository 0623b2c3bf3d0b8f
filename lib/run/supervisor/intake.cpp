#include "supervisor/intake.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune::supervisor {

Intake::Intake(const RunRequest& request) : request_(request) {
  if (request.feed) {
    feed_.emplace(*request.feed);
    return;
  }
  // Where the folder cannot be locked, a file that a planner takes away still ends the run.
  const fs::path folder = fs::absolute(file_or_inside(request.plan, "plan.json")).parent_path();
  folder_lock_ = Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::flock(folder_lock_.get(), LOCK_SH | LOCK_NB);
}

bool Intake::read() {
  if (!feed_ && !end_) {
    sweep_ = read_if_sweep_plan(request_.plan);
    add_sources();
    if (request_.options.only) require_candidate(*request_.options.only);
    end_ = feed::End{};
  }
  while (feed_ && !end_) {
    std::optional<feed::ToRunner> message = feed_->next();
    if (!message) break;
    take(std::move(*message));
  }
  return !sources_.empty() && std::ranges::all_of(sources_, &PlanSource::is_open);
}

void Intake::add_sources() {
  FeedLink* feed = feed_ ? &*feed_ : nullptr;
  if (!sweep_) {
    sources_.emplace_back(request_.plan, 0, request_.options, feed);
    return;
  }
  const fs::path folder = file_or_inside(request_.plan, "plan.json").parent_path();
  for (const PlannedProblem& problem : sweep_->problems) {
    const fs::path file = folder / problem.plan_file();
    const PlanSource& source = sources_.emplace_back(file, sources_.size(), request_.options, feed);
    if (feed != nullptr || (source.plan().kernel == sweep_->kernel && source.plan().problem == problem.problem))
      continue;
    throw InputError("{}: it is not the plan of {} for {}, as the sweep says; run `ptxtune plan` again", file.string(),
                     sweep_->kernel, config_text(problem.problem));
  }
}

void Intake::take(feed::ToRunner message) {
  if (const auto* end = std::get_if<feed::End>(&message)) {
    end_ = *end;
    for (PlanSource& source : sources_) source.take(*end);
    return;
  }
  if (auto* sweep = std::get_if<SweepPlan>(&message); sweep != nullptr && sources_.empty()) sweep_ = std::move(*sweep);
  if (sources_.empty()) add_sources();
  if (const auto* about = std::get_if<feed::About>(&message)) about_ = about->problem;
  if (about_ >= sources_.size()) throw InputError("the feed names problem {} of {}", about_ + 1, sources_.size());
  PlanSource& source = sources_[about_];
  if (auto* start = std::get_if<feed::Start>(&message)) source.take(std::move(*start));
  if (const auto* overtaken = std::get_if<feed::Overtaken>(&message)) source.take(*overtaken);
  if (auto* candidate = std::get_if<Candidate>(&message)) source.take(std::move(*candidate));
  if (auto* excluded = std::get_if<Excluded>(&message)) source.take(std::move(*excluded));
}

void Intake::require_candidate(const std::string& only) const {
  std::vector<std::string> ids;
  for (const PlanSource& source : sources_) ids.insert(ids.end(), source.ids().begin(), source.ids().end());
  if (std::ranges::find(ids, only) != ids.end()) return;
  const std::string origin = request_.plan.string();
  for (const PlanSource& source : sources_) {
    for (const Excluded& excluded : source.excluded()) {
      if (excluded.id != only) continue;
      throw InputError("{}: --only {}: the planner excluded that configuration: {}", origin, only, excluded.detail);
    }
  }
  throw InputError("{}: --only {}: the plan has no candidate with that ID{}", origin, only, suggestion(only, ids));
}

}  // namespace ptxtune::supervisor
