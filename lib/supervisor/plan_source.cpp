#include "supervisor/plan_source.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/serialize.hpp"
#include "supervisor/device_runner.hpp"
#include "supervisor/file_header.hpp"

namespace ptxtune::supervisor {
namespace {

fs::path folder_of_plan(const fs::path& plan) {
  return fs::is_directory(plan) ? fs::absolute(plan) : fs::absolute(plan).parent_path();
}

void require_candidate(const std::string& id, const std::vector<std::string>& ids,
                       const std::vector<Excluded>& all_excluded, const fs::path& origin) {
  if (std::ranges::find(ids, id) != ids.end()) return;
  for (const Excluded& excluded : all_excluded) {
    if (excluded.id != id) continue;
    throw InputError("{}: --only {}: the planner excluded that configuration: {}", origin.string(), id,
                     excluded.detail);
  }
  throw InputError("{}: --only {}: the plan has no candidate with that ID{}", origin.string(), id, suggestion(id, ids));
}

}  // namespace

PlanSource::PlanSource(const RunRequest& request) : request_(request), folder_(folder_of_plan(request.plan)) {
  if (request.feed) feed_.emplace(*request.feed);
}

bool PlanSource::open() {
  if (feed_) read_feed();
  if (!feed_ && !open_) read_file();
  return open_;
}

void PlanSource::read_file() {
  Plan plan = read_plan(request_.plan);
  if (request_.options.only) {
    std::vector<std::string> ids(plan.candidates.size());
    std::ranges::transform(plan.candidates, ids.begin(), &Candidate::id);
    require_candidate(*request_.options.only, ids, plan.excluded, request_.plan);
  }
  plan_digest_ = plan_digest(plan, folder_);
  std::vector<Candidate> candidates = std::exchange(plan.candidates, {});
  take_plan(std::move(plan));
  arrivals_.reserve(candidates.size());
  for (Candidate& candidate : candidates) arrive(std::move(candidate));
  end_ = feed::End{};
}

void PlanSource::read_feed() {
  while (!end_) {
    std::optional<feed::ToRunner> message = feed_->next();
    if (!message) return;
    if (auto* start = std::get_if<feed::Start>(&*message)) {
      search_ = start->search;
      take_plan(std::move(start->plan));
    } else if (auto* candidate = std::get_if<Candidate>(&*message)) {
      check_candidate(plan_, *candidate, folder_, request_.plan.string());
      arrive(std::move(*candidate));
    } else if (auto* excluded = std::get_if<Excluded>(&*message)) {
      fed_excluded_.push_back(std::move(*excluded));
    } else {
      end_ = std::get<feed::End>(*message);
    }
  }
}

void PlanSource::take_plan(Plan plan) {
  plan_ = std::move(plan);
  planned_settings_ = std::exchange(plan_.measure, effective_settings(plan_.measure, request_.options));
  setup_digest_ = setup_digest(plan_, folder_);
  released_setup_digest_ = setup_digest(plan_, folder_, DefaultTolerances::kFixed);
  open_ = true;
}

void PlanSource::arrive(Candidate candidate) {
  const RunOptions& options = request_.options;
  if (entry_.empty()) entry_ = candidate.launches.front().entry;
  const bool elsewhere = options.shard && arrived_ % options.shard->count != options.shard->index;
  ++arrived_;
  std::string digest = candidate_digest(candidate, folder_);
  if (feed_) fed_digests_ += digest;
  if (feed_ && options.only) fed_ids_.push_back(candidate.id);
  CandidateTable::Use use = CandidateTable::Use::kResume;
  if (options.only)
    use = candidate.id == *options.only ? CandidateTable::Use::kMeasureAgain : CandidateTable::Use::kOnlyIfFinished;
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
  verdicts.shard = request_.options.shard;
  verdicts.search = search_;
  return verdicts;
}

void PlanSource::admit(CandidateTable& table, AssemblyQueue& assembly_queue, const DeviceInfo& device) {
  if (feed_) read_feed();
  if (shared_key_.empty()) {
    shared_key_ = shared_key(setup_digest_, plan_.measure, device);
    released_shared_key_ = shared_key(released_setup_digest_, plan_.measure, device);
  }
  const auto assemble_ahead = [&](const Candidate& candidate) {
    for (const std::string& file : ptx_files(candidate, folder_)) assembly_queue.add(file);
  };
  for (Arrival& arrival : std::exchange(arrivals_, {})) {
    const auto* entry = table.add(std::move(arrival.candidate), fingerprint(shared_key_ + arrival.digest),
                                  fingerprint(released_shared_key_ + arrival.digest), arrival.use);
    if (entry == nullptr) continue;
    if (const Candidate* reference = needed_reference(plan_)) assemble_ahead(*reference);
    assemble_ahead(entry->candidate);
  }
  if (end_) table.close();
}

void PlanSource::require_fed(const std::string& only) const {
  if (feed_) require_candidate(only, fed_ids_, fed_excluded_, request_.plan);
}

void PlanSource::add_final_fields(Verdicts& verdicts) {
  verdicts.entry = entry_;
  if (!feed_) return;
  verdicts.excluded.insert(verdicts.excluded.end(), fed_excluded_.begin(), fed_excluded_.end());
  Plan fed = plan_;
  fed.measure = planned_settings_;
  fed.excluded = verdicts.excluded;
  verdicts.plan_digest = plan_digest(fed, folder_, fed_digests_);
}

void PlanSource::tell(const feed::FromRunner& message) {
  const std::lock_guard lock(telling_);
  if (feed_) feed_->send(message);
}

}  // namespace ptxtune::supervisor
