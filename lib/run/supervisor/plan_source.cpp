#include "supervisor/plan_source.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/result_key.hpp"
#include "formats/serialize.hpp"
#include "supervisor/device_runner.hpp"
#include "supervisor/file_header.hpp"

namespace ptxtune::supervisor {

PlanSource::PlanSource(const PlanList& plans, std::size_t problem, const RunOptions& options)
    : file_(plans.plan_file(problem)),
      problem_(problem),
      options_(options),
      folder_(fs::absolute(file_).parent_path()) {
  Plan plan = plans.read(problem);
  plan_digest_ = plan_digest(plan, folder_);
  std::vector<Candidate> candidates = std::exchange(plan.candidates, {});
  take_plan(std::move(plan));
  arrivals_.reserve(candidates.size());
  for (Candidate& candidate : candidates) arrive(std::move(candidate), 0);
  end_ = feed::End{};
}

PlanSource::PlanSource(const PlanList& plans, std::size_t problem, const RunOptions& options, Feed feed)
    : file_(plans.plan_file(problem)),
      problem_(problem),
      options_(options),
      feed_(&feed.link),
      folder_(fs::absolute(file_).parent_path()),
      search_(feed.search) {
  take_plan(std::move(feed.head));
}

void PlanSource::take(feed::Measure measure) {
  check_candidate(plan_, measure.candidate, folder_, file_.string());
  arrive(std::move(measure.candidate), measure.overtaken_by);
}

void PlanSource::take_plan(Plan plan) {
  plan_ = std::move(plan);
  planned_settings_ = std::exchange(plan_.measure, effective_settings(plan_.measure, options_));
  setup_digest_ = setup_digest(plan_, folder_);
}

void PlanSource::arrive(Candidate candidate, std::size_t overtaken_by) {
  if (entry_.empty()) entry_ = candidate.launches.front().entry;
  const bool elsewhere = options_.shard && arrived_ % options_.shard->count != options_.shard->index;
  ++arrived_;
  std::string digest = candidate_digest(candidate, folder_);
  if (feed_ != nullptr) {
    const auto before = static_cast<std::ptrdiff_t>(std::min(overtaken_by, fed_.size()));
    fed_.insert(fed_.end() - before, {candidate.id, digest});
    is_shuffled_ = is_shuffled_ || before > 0;
  }
  if (options_.only) ids_.push_back(candidate.id);
  CandidateTable::Use use = options_.budget_s ? CandidateTable::Use::kResumeNewFirst : CandidateTable::Use::kResume;
  if (options_.only)
    use = candidate.id == *options_.only ? CandidateTable::Use::kMeasureAgain : CandidateTable::Use::kOnlyIfFinished;
  if (elsewhere && use != CandidateTable::Use::kMeasureAgain) {
    // Whoever feeds a candidate waits for its answer.
    return tell(Verdict{.id = candidate.id, .dims = candidate.dims});
  }
  if (use == CandidateTable::Use::kOnlyIfFinished) tell(Verdict{.id = candidate.id, .dims = candidate.dims});
  arrivals_.push_back({std::move(candidate), std::move(digest), use});
}

Verdicts PlanSource::header() const {
  Verdicts verdicts = header_for(plan_, folder_);
  verdicts.plan_digest = plan_digest_;
  verdicts.shard = options_.shard;
  verdicts.search = search_;
  return verdicts;
}

void PlanSource::admit(CandidateTable& table, AssemblyQueue& assembly_queue, const DeviceInfo& device) {
  if (shared_key_.empty()) shared_key_ = shared_key(setup_digest_, plan_.measure, device);
  const auto assemble_ahead = [&](const Candidate& candidate) {
    for (const worker::Assemble& file : ptx_files(candidate, folder_)) assembly_queue.add(file);
  };
  for (Arrival& arrival : std::exchange(arrivals_, {})) {
    const auto* entry = table.add(std::move(arrival.candidate), fingerprint(shared_key_ + arrival.digest), arrival.use,
                                  !has_unnamed_reference(plan_));
    if (entry == nullptr) continue;
    if (const Candidate* reference = needed_reference(plan_)) assemble_ahead(*reference);
    assemble_ahead(entry->candidate);
  }
  if (is_ending_) table.expect_end();
  if (end_) table.close();
}

void PlanSource::put_in_order(CandidateTable& table) {
  if (!std::exchange(is_shuffled_, false)) return;
  std::map<std::string, std::size_t> places;
  for (const Fed& one : fed_) places.emplace(one.id, places.size());
  std::ranges::sort(table.entries(), {}, [&](const auto& entry) { return places.at(entry.candidate.id); });
}

std::vector<Excluded> PlanSource::excluded() const {
  std::vector<Excluded> all = plan_.excluded;
  all.insert(all.end(), fed_excluded_.begin(), fed_excluded_.end());
  return all;
}

void PlanSource::add_final_fields(Verdicts& verdicts) {
  verdicts.entry = entry_;
  if (feed_ == nullptr) return;
  verdicts.excluded = excluded();
  Plan fed = plan_;
  fed.measure = planned_settings_;
  fed.excluded = verdicts.excluded;
  std::string digests;
  for (const Fed& one : fed_) digests += one.digest;
  verdicts.plan_digest = plan_digest(fed, folder_, digests);
}

void PlanSource::tell(feed::Owing owing) {
  if (feed_ != nullptr) feed_->send(owing);
}

void PlanSource::tell(const Verdict& verdict) {
  if (feed_ != nullptr) feed_->send(feed::Measured{problem_, verdict});
}

}  // namespace ptxtune::supervisor
