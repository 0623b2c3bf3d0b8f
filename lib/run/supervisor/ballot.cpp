#include "supervisor/ballot.hpp"

#include <algorithm>
#include <utility>

namespace ptxtune::supervisor {

void Ballot::disqualify(Voter& voter, Verdict failure) {
  voter.is_out = true;
  if (failure.status == Status::kWrongResult) failure.cautions.insert(Caution::kOwnFault);
  if (voter.entry == nullptr) return;
  // What a dissenter first failed for says how far off it is.
  if (const Verdict& held = voter.entry->verdict;
      dissents(held) && failure.status == Status::kWrongResult && held.detail != failure.detail)
    failure.detail = fmt::format("{}; and by itself: {}", held.detail, failure.detail);
  table_.revoke(*voter.entry, failure);
}

void Ballot::take_failure(Voter& voter, InputSet inputs, Verdict failure) {
  // The livelier sets break what the user chose, so a kernel need not survive them.
  if (std::ranges::count(kLivelierSets, inputs) > 0 || failure.status == Status::kOverLimit) return;
  if (inputs != InputSet::kPlanned && failure.status != Status::kWrongResult)
    failure.detail = fmt::format("on {}: {}", describe(inputs), failure.detail);
  disqualify(voter, std::move(failure));
}

std::optional<Verdict> Ballot::objection(Voter& voter, worker::Basis basis) {
  const Candidate* other = basis.against == worker::Basis::Against::kPeer ? peer_ : runner_.reference();
  if (voter.is_out || !runner_.vary_alike(*voter.candidate, other, basis.inputs)) return std::nullopt;
  Verdict result =
      runner_.run({.kind = worker::Job::Kind::kRecheck, .candidate = *voter.candidate, .basis = basis}).verdict;
  if (dissents(result)) return result;
  if (result.status != Status::kOk) take_failure(voter, basis.inputs, std::move(result));
  return std::nullopt;
}

std::vector<InputSet> Ballot::take_as_peer(Voter& voter, const std::vector<InputSet>& sets) {
  const auto adopt = [&](InputSet inputs) { return runner_.adopt_as_peer(*voter.candidate, inputs); };
  if (Verdict result = adopt(InputSet::kPlanned); result.status != Status::kOk) {
    disqualify(voter, std::move(result));
    return {};
  }
  peer_ = voter.candidate;
  std::vector<InputSet> taken;
  for (const InputSet inputs : sets) {
    if (inputs == InputSet::kPlanned || adopt(inputs).status == Status::kOk) taken.push_back(inputs);
  }
  return taken;
}

void Ballot::vet(Voter& voter) {
  if (std::exchange(voter.is_vetted, true) || voter.is_out) return;
  runner_.stagger_ahead(*voter.candidate);
  Verdict result = runner_
                       .run({.kind = worker::Job::Kind::kAudit,
                             .candidate = *voter.candidate,
                             .basis = worker::kPeerBasis,
                             .effort = effort_})
                       .verdict;
  if (result.status != Status::kOk) return disqualify(voter, std::move(result));
  if (auto failure = hazards_.probe(*voter.candidate, worker::kPeerBasis, effort_, result.audit.value()))
    disqualify(voter, std::move(*failure));
}

bool Ballot::has_nans(const Voter& voter, worker::Basis basis) {
  const worker::Findings found =
      runner_.run({.kind = worker::Job::Kind::kSurvey, .candidate = *voter.candidate, .basis = basis}).findings;
  return found.has_finite_inputs &&
         std::ranges::any_of(found.surveys, [](const worker::Survey& one) { return one.new_nans > 0; });
}

std::vector<worker::Response> Ballot::responses(Voter& voter, const std::vector<InputSet>& sets) {
  // Each set's answers start at the same place in every voter's list, however many there was time for.
  const std::size_t room = worker::kMostPerturbingRounds * runner_.plan().buffers.size();
  const std::vector<InputSet> taken = take_as_peer(voter, sets);
  std::vector<worker::Response> all;
  for (const InputSet inputs : sets) {
    std::vector<worker::Response> own;
    if (std::ranges::count(taken, inputs) > 0) {
      own = runner_
                .run({.kind = worker::Job::Kind::kPerturb,
                      .candidate = *voter.candidate,
                      .basis = worker::kPeerBasis.on(inputs)})
                .findings.responses;
    }
    own.resize(room, worker::Response::kUnclear);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace ptxtune::supervisor
