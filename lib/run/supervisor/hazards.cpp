#include "supervisor/hazards.hpp"

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "supervisor/panel.hpp"

namespace ptxtune::supervisor {
namespace {

using worker::Edge;

/// Those that cost no worker come before the one that does.
constexpr std::array kProbes{Probe::kGuardContents, Probe::kSharedPoison, Probe::kGuardPages, Probe::kStagger};

bool is_of_guards(Probe probe) { return probe == Probe::kGuardContents || probe == Probe::kGuardPages; }

bool says_nothing(const worker::Outcome& outcome) {
  const Status status = outcome.verdict.status;
  return outcome.findings.is_void || status == Status::kOverLimit || status == Status::kLaunchError ||
         status == Status::kCompileError;
}

bool shows_hazard(const worker::Outcome& outcome) {
  return outcome.verdict.status != Status::kOk && !says_nothing(outcome);
}

}  // namespace

std::string Hazards::Hazard::text() const {
  const std::string buffer = edge ? fmt::format("buffer '{}'", edge->buffer) : "a buffer";
  switch (probe) {
    case Probe::kGuardContents:
      return fmt::format("reads outside {}, and its result depends on what lies there", buffer);
    case Probe::kGuardPages:
      return fmt::format("reads {} {}, which faults where no memory is mapped there",
                         !edge                            ? "outside"
                         : edge->side == Edge::Side::kEnd ? "past the end of"
                                                          : "before the start of",
                         buffer);
    case Probe::kSharedPoison:
      return "reads shared memory that nothing has written";
    case Probe::kStagger:
      break;
  }
  return "has a race: it goes wrong when its warps or its dependent launches fall out of step, as where a barrier or "
         "griddepcontrol.wait is missing";
}

bool Hazards::is_known_as_shared(const Hazard& hazard) const {
  const auto known = sharing_.find(hazard);
  return known != sharing_.end() && known->second;
}

std::vector<Edge> Hazards::edges_for(Probe probe, const Candidate& candidate) const {
  std::vector<Edge> edges;
  for (const Buffer& buffer : is_of_guards(probe) ? buffers_of(runner_.plan(), candidate) : std::vector<Buffer>{}) {
    edges.push_back({buffer.name, Edge::Side::kEnd});
    if (probe == Probe::kGuardPages) edges.push_back({buffer.name, Edge::Side::kStart});
  }
  std::erase_if(edges, [&](const Edge& edge) { return is_known_as_shared({probe, edge}); });
  return edges;
}

Hazards::Hazard Hazards::locate(worker::Job job) {
  for (const Edge& edge : std::exchange(job.edges, {})) {
    job.edges = {edge};
    if (shows_hazard(runner_.run(job))) return {job.probe, edge};
  }
  return {job.probe, std::nullopt};
}

std::optional<std::string> Hazards::sharing_of(const Hazard& hazard, const worker::Job& failed) {
  const Candidate& holder = failed.candidate;
  const worker::Effort effort = failed.effort;
  // A large space cannot be asked whole: configurations that cover every value go first, then more until time is up.
  constexpr std::size_t kFewestAsked = 8;
  constexpr std::size_t kMostCovering = 64;
  // Each may cost a worker.
  const Clock::time_point end = after(effort == worker::Effort::kHurried ? 0.5 : 5);
  const auto is_free = [&](const Candidate& other, bool agrees) {
    const std::vector<Edge> own = edges_for(hazard.probe, other);
    if (hazard.edge && std::ranges::count(own, *hazard.edge) == 0) return true;
    const worker::Outcome outcome = runner_.run({.kind = worker::Job::Kind::kProbe,
                                                 .candidate = other,
                                                 .basis = agrees ? worker::Basis{} : worker::kPeerBasis,
                                                 .effort = worker::Effort::kLeader,
                                                 .inputs = failed.inputs,
                                                 .probe = hazard.probe,
                                                 .edges = hazard.edge ? std::vector{*hazard.edge} : own});
    return outcome.verdict.status == Status::kOk;
  };
  std::vector<CandidateTable::Entry*> others = voters_of(table_);
  std::erase_if(others, [&](const CandidateTable::Entry* entry) { return entry->candidate.id == holder.id; });
  // Against a reference that the user named, a dissenter is simply wrong, and no choice.
  if (!runner_.has_unproven_reference())
    std::erase_if(others, [](const auto* entry) { return !can_win(entry->verdict); });
  const Candidate* reference = runner_.reference();
  // A plain reference outside the plan's candidates is no choice.
  const bool is_unlisted =
      reference != nullptr && !table_.verdict_of(reference->id) && plain_reference_of(runner_.plan()) == nullptr;
  if (reference != nullptr && reference->id != holder.id && (is_unlisted || !has_unnamed_reference(runner_.plan())) &&
      is_free(*reference, true))
    return std::nullopt;

  const Panel panel = panel_of(std::move(others), holder.dims);
  const std::size_t fewest =
      effort == worker::Effort::kHurried ? 2 : std::clamp(panel.covering, kFewestAsked, kMostCovering);
  std::size_t asked = 0;
  for (; asked < panel.members.size() && (asked < fewest || Clock::now() < end); ++asked) {
    for (std::size_t ahead = asked;
         hazard.probe == Probe::kStagger && ahead < std::min(2 * asked + 1, panel.members.size()); ++ahead)
      runner_.stagger_ahead(panel.members[ahead]->candidate);
    if (is_free(panel.members[asked]->candidate, can_win(panel.members[asked]->verdict))) return std::nullopt;
  }
  if (asked == panel.members.size()) return "every configuration " + hazard.text();
  return fmt::format("each of the {} configurations that were probed, out of {}, {}", asked + 1,
                     panel.members.size() + 1, hazard.text());
}

std::optional<Verdict> Hazards::probe(const Candidate& candidate, worker::Basis basis, worker::Effort effort,
                                      Audit& audit) {
  // A race swaps or repeats values, which shows only where they differ. On the planned inputs, long sums may not.
  std::vector<InputSet> inputs;
  if (audit.inputs.contains(InputSet::kSecond)) inputs.push_back(InputSet::kSecond);
  for (const Probe probe : kProbes) {
    // Under MPS, a fault would end other people's programs too.
    if (probe == Probe::kGuardPages && runner_.faults_spread()) continue;
    while (!is_known_as_shared({probe, std::nullopt})) {
      const worker::Job job{.kind = worker::Job::Kind::kProbe,
                            .candidate = candidate,
                            .basis = basis,
                            .effort = effort,
                            .inputs = inputs,
                            .probe = probe,
                            .edges = edges_for(probe, candidate)};
      worker::Outcome outcome = runner_.run(job);
      Verdict& verdict = outcome.verdict;
      log::debug("probe {} of {} in {:.1f} ms: {} {}", static_cast<int>(probe), config_text(candidate.dims),
                 verdict.gpu_seconds * 1e3, outcome.findings.is_void ? "void" : name_of(verdict.status),
                 verdict.detail);
      if (!shows_hazard(outcome)) {
        if (!says_nothing(outcome)) audit.probes.insert(probe);
        break;
      }
      if (blames_machine(verdict)) return std::move(verdict);
      const Hazard hazard = locate(job);
      if (!sharing_.contains(hazard)) {
        std::optional<std::string> sharing = sharing_of(hazard, job);
        sharing_[hazard] = std::move(sharing);
      }
      if (is_known_as_shared(hazard)) continue;
      verdict.detail = fmt::format("it {}{}", hazard.text(), probe == Probe::kGuardPages ? "" : "; " + verdict.detail);
      verdict.status = Status::kWrongResult;
      verdict.cautions.insert(Caution::kOwnFault);
      return std::move(verdict);
    }
  }
  for (const auto& [hazard, sharing] : sharing_) {
    if (sharing) audit.shared_hazards.push_back(*sharing);
  }
  return std::nullopt;
}

}  // namespace ptxtune::supervisor
