#include "worker/probes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "input/text_file.hpp"
#include "worker/stagger.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::array kProbingPoisons{Poison::kFirst, Poison::kHigh, Poison::kLow};
constexpr Poisons kUsualPoisons{Poison::kSecond, Poison::kFirst};

/// Chooses how often warps sleep: as often as can be, while a run still ends within a few times its usual time.
class Pace {
 public:
  Pace(double calm_ms, double timeout_s)
      : calm_ms_(calm_ms), allowed_ms_(std::min(std::max(4 * calm_ms, kLeastAllowedMs), timeout_s * 1e3 / 32)) {
    // Safe for a kernel that does nothing but pass barriers.
    odds_ = std::min(allowed_ms_ / (2000 * std::max(calm_ms, 1e-3)), kHighestOdds);
  }

  /// Every third run has fewer and longer sleeps, for accesses that lie far apart.
  [[nodiscard]] StaggerSettings settings(std::uint32_t run) const {
    const std::uint32_t stretch = run % 3 == 2 ? 8 : 1;
    return {.odds = static_cast<std::uint32_t>(odds_ / stretch * 0x1p32),
            .longest_ns = kLongestSleepNs * stretch,
            .after_release_ns = kSleepAfterReleaseNs};
  }

  void note(double ms) {
    odds_ = std::min(odds_ * std::min(8.0, allowed_ms_ / std::max(ms - calm_ms_, 1e-6)), kHighestOdds);
  }

 private:
  static constexpr double kLeastAllowedMs = 3;
  static constexpr double kHighestOdds = 0.5;
  static constexpr std::uint32_t kLongestSleepNs = 16'000;
  static constexpr std::uint32_t kSleepAfterReleaseNs = 400'000;

  double calm_ms_;
  double allowed_ms_;
  double odds_;
};

}  // namespace

Prober::Prober(const Plan& plan, const PlanFolder& folder, const CubinCache& cache, Placements& placements,
               Examiner& examiner)
    : plan_(plan),
      folder_(folder),
      cache_(cache),
      examiner_(examiner),
      with_(examiner.tools()),
      placements_(placements) {}

void Prober::clean_up() {
  with_.memory.settle();
  if (std::exchange(is_shared_poisoned_, false)) with_.inspector.fill_shared(0);
}

std::string Prober::ptx_of(const Launch& launch) const { return read_code(folder_.resolve(launch.ptx), kMaxJsonBytes); }

void Prober::run_moved(Modules& modules, const Load& load) {
  Pipeline moved = load(modules);
  with_.memory.seal();
  with_.timer.observe(moved);
  with_.memory.require_intact();
}

void Prober::probe(const Job& job, const Subject& subject, Modules& modules, const Load& load, Findings& findings) {
  try {
    const bool was_made = job.probe == Probe::kGuardContents  ? poison_guards(job, subject)
                          : job.probe == Probe::kGuardPages   ? unmap_guards(job, modules, load)
                          : job.probe == Probe::kSharedPoison ? poison_shared(subject)
                                                              : stagger(job, subject, load);
    findings.is_void = !was_made;
  } catch (const driver::CudaError& error) {
    findings.is_void = job.probe == Probe::kGuardPages && error.code() == CUDA_ERROR_MISALIGNED_ADDRESS;
    throw;
  } catch (const Mismatch& mismatch) {
    throw mismatch.without_advice();
  }
}

bool Prober::poison_guards(const Job& job, const Subject& subject) {
  for (const Poison poison : kProbingPoisons) {
    for (const Edge& edge : job.edges) with_.memory.poison_guards(edge.buffer, poison);
    examiner_.check(subject, kUsualPoisons);
  }
  return true;
}

bool Prober::unmap_guards(const Job& job, Modules& modules, const Load& load) {
  bool was_made = false;
  for (const Edge::Side side : {Edge::Side::kEnd, Edge::Side::kStart}) {
    std::set<std::string> names;
    for (const Edge& edge : job.edges) {
      if (edge.side == side) names.insert(edge.buffer);
    }
    if (!placements_.against_pages(job.candidate, examiner_.buffers(), names, side)) continue;
    run_moved(modules, load);
    was_made = true;
  }
  return was_made;
}

void Prober::run_bare(Modules& modules, const Load& load) {
  placements_.bare(examiner_.buffers());
  run_moved(modules, load);
}

bool Prober::poison_shared(const Subject& subject) {
  if (subject.pipeline.resources().shared_bytes == 0) return false;
  is_shared_poisoned_ = true;
  for (const Poison poison : kProbingPoisons) examiner_.check(subject, {Poison::kSecond, Poison::kFirst, poison});
  return true;
}

bool Prober::stagger(const Job& job, const Subject& subject, const Load& load) {
  const std::vector<Launch>& launches = job.candidate.launches;
  const std::map<std::string, Entries> entries = entries_by_ptx(job.candidate);
  const auto has_rivals = [&](const Launch* launch) {
    return !launch->ptx.empty() && may_race(ptx_of(*launch), {launch->entry});
  };
  if (!job.candidate.stagger || entries.empty()) return false;
  if (std::ranges::none_of(std::span(launches).subspan(1), &Launch::programmatic) &&
      std::ranges::none_of(kernels_of(job.candidate), has_rivals))
    return false;
  // The sleeps need registers, which a large block may not have to spare.
  constexpr std::uint32_t kFewestRegisters = 24;
  const std::optional own_registers = std::max(subject.pipeline.resources().registers, kFewestRegisters);
  for (const std::optional<std::uint32_t> registers : {std::optional<std::uint32_t>(), own_registers}) {
    Modules copies(folder_, cache_, [&](const Launch& launch, std::string ptx) {
      return staggered(std::move(ptx), entries.at(launch.ptx), registers);
    });
    std::optional<Pipeline> copy;
    try {
      copy.emplace(load(copies));
    } catch (const std::runtime_error& error) {
      log::debug("cannot load a staggered copy: {}", error.what());
      continue;
    }
    run_staggered(job, {job.candidate, *copy, subject.verdict}, copies);
    return true;
  }
  return false;
}

std::vector<std::uint32_t> Prober::unawaited_kernels(const Candidate& candidate, Modules& modules) const {
  const auto name_of_kernel = [&](const Launch& launch) {
    return entry_of(launch, modules.get(launch).signatures).name;
  };
  std::vector<std::uint32_t> kernels;
  std::map<std::pair<std::string, std::string>, bool> may_wait;
  for (std::size_t i = 1; i < candidate.launches.size(); ++i) {
    const Launch& launch = candidate.launches[i];
    if (!launch.programmatic || launch.ptx.empty() || candidate.launches[i - 1].ptx.empty()) continue;
    const auto [known, is_new] = may_wait.try_emplace({launch.ptx, launch.entry});
    if (is_new) known->second = may_wait_for_primary(ptx_of(launch), name_of_kernel(launch));
    if (!known->second) kernels.push_back(kernel_number(name_of_kernel(candidate.launches[i - 1])));
  }
  return kernels;
}

void Prober::run_staggered(const Job& job, const Subject& copy, Modules& modules) {
  constexpr std::uint32_t kFewestRuns = 6;
  constexpr std::uint32_t kMostRuns = 48;
  constexpr double kPatienceS = 0.5;
  const auto set = [&, kernels = kernels_of(job.candidate)](const StaggerSettings& settings) {
    for (const Launch* launch : kernels) {
      if (launch->ptx.empty()) continue;
      with_.stream.upload(driver::find_variable(modules.get(*launch).module, kStaggerVariable).value().address,
                          bytes_of(std::array{settings}));
    }
  };
  set({});
  double calm_ms = 0;
  try {
    calm_ms = examiner_.check(copy, kUsualPoisons);
  } catch (const Rejection& rejection) {
    // The copy may round otherwise than the code that ships, as without ptxas's options. Then it is held to itself.
    if (!rejection.is_disagreement() && dynamic_cast<const Mismatch*>(&rejection) == nullptr) throw;
    examiner_.bind(job.candidate, kPeerBasis);
    examiner_.adopt(copy);
    calm_ms = examiner_.check(copy, kUsualPoisons);
  }
  const std::vector<std::uint32_t> unawaited = unawaited_kernels(job.candidate, modules);
  Pace pace(calm_ms, plan_.measure.timeout_s);
  // The allowance is of the kernel's own time, so that a slow host or a shared GPU does not thin the runs out.
  const double allowed_ms = job.effort == Effort::kLeader ? 20 : job.effort == Effort::kFinalist ? 4 : 0;
  const auto provoke = [&] {
    const Clock::time_point end = after(kPatienceS);
    double spent_ms = 0;
    for (std::uint32_t run = 0; run < kFewestRuns || (run < kMostRuns && spent_ms < allowed_ms && Clock::now() < end);
         ++run) {
      StaggerSettings settings = pace.settings(run);
      if (!unawaited.empty()) settings.releases_at_once = unawaited[run % unawaited.size()];
      set(settings);
      const double ms = examiner_.check(copy, kUsualPoisons);
      pace.note(ms);
      spent_ms += ms;
    }
  };
  provoke();
  for (const InputSet inputs : job.inputs) {
    set({});
    if (passes_on(inputs, copy)) on_wrong_result_say(fmt::format("wrong on {}", describe(inputs)), provoke);
  }
}

bool Prober::passes_on(InputSet inputs, const Subject& subject) {
  try {
    examiner_.bind(subject.candidate, examiner_.basis().on(inputs));
    subject.pipeline.variables().refresh_lasting(with_.stream);
    if (examiner_.basis().against == Basis::Against::kPeer) examiner_.adopt(subject);
    examiner_.check(subject, kUsualPoisons);
    return true;
  } catch (const Rejection&) {
    return false;
  }
}

}  // namespace ptxtune::worker
