#include "supervisor/intake.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {

Intake::Intake(const RunRequest& request) : request_(request), end_(feed::End{}) {
  // Where the folder cannot be locked, a file that a planner takes away still ends the run.
  const fs::path folder = fs::absolute(file_or_inside(request.plan, "plan.json")).parent_path();
  folder_lock_ = Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::flock(folder_lock_.get(), LOCK_SH | LOCK_NB);
  plans_ = read_plan_list(request.plan);
  for (std::size_t p = 0; p < plans_.size(); ++p) sources_.emplace_back(plans_, p, request.options);
  if (request.options.only) require_candidate(*request.options.only);
}

Intake::Intake(const RunRequest& request, feed::Open open, FeedLink& feed)
    : request_(request), feed_(&feed), plans_{request.plan, {open.problems.at(0).head.kernel}} {
  for (feed::Problem& one : open.problems) {
    plans_.sweep.problems.push_back({one.values, one.weight, one.name});
    sources_.emplace_back(plans_, sources_.size(), request.options,
                          PlanSource::Feed{std::move(one.head), open.search, feed});
  }
}

void Intake::read(AssemblyQueue& assembly_queue) {
  while (!end_) {
    std::optional<feed::ToRunner> message = feed_->is_spent() ? feed::End{.complete = false} : feed_->next();
    if (!message) return;
    take(std::move(*message), assembly_queue);
  }
}

void Intake::take(feed::ToRunner message, AssemblyQueue& assembly_queue) {
  if (auto* measure = std::get_if<feed::Measure>(&message)) {
    sources_.at(measure->problem).take(std::move(*measure));
  } else if (auto* exclude = std::get_if<feed::Exclude>(&message)) {
    sources_.at(exclude->problem).take(std::move(exclude->excluded));
  } else if (const auto* foresee = std::get_if<feed::Foresee>(&message)) {
    for (const worker::Assemble& file : ptx_files(foresee->candidate, sources_.front().folder()))
      assembly_queue.foresee(file);
  } else if (std::holds_alternative<feed::Ending>(message)) {
    for (PlanSource& source : sources_) source.take(feed::Ending{});
  } else {
    end_ = std::get<feed::End>(message);
    for (PlanSource& source : sources_) source.take(*end_);
  }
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
