#include "supervisor/coverage.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/log.hpp"
#include "formats/alignment.hpp"
#include "formats/formulas_json.hpp"
#include "supervisor/size_search.hpp"

namespace ptxtune::supervisor {
namespace {

using Result = Trials::Result;

std::int64_t size_at(const TunedProblem& problem, const std::string& constant) {
  return std::get<std::int64_t>(problem.plan().problem.at(constant));
}

bool is_right_at(const TunedProblem& problem, const std::string& id) {
  const CandidateTable::Entry* entry = problem.table.find(id);
  return entry != nullptr && can_win(entry->verdict);
}

/// Without what the runner sizes.
std::map<std::string, std::int64_t> lengths_of(const std::optional<std::vector<Buffer>>& buffers) {
  std::map<std::string, std::int64_t> lengths;
  for (const Buffer& buffer : buffers.value_or(std::vector<Buffer>{})) {
    if (const auto* len = std::get_if<std::int64_t>(&buffer.len)) lengths[buffer.name] = *len;
  }
  return lengths;
}

/// Finds the services of one family's kernels.
class Coverage {
 public:
  /// The problems come in the order in which they suit as homes.
  Coverage(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas,
           const std::vector<std::string>& free_constants, std::deque<Probed> kernels)
      : problems_(problems),
        formulas_(formulas),
        free_constants_(free_constants),
        kernels_(std::move(kernels)),
        trials_(problems, formulas, kernels_) {
    for (Probed& kernel : kernels_) all_.push_back(&kernel);
  }

  void find() {
    for (Probed& kernel : kernels_) {
      find_alignment(kernel);
      settle_in(kernel);
    }
    std::vector<ProbedRange> ranges = problems_.front().plan().probes.ranges;
    std::erase_if(ranges,
                  [&](const ProbedRange& range) { return std::ranges::count(free_constants_, range.constant) == 0; });
    // The largest first, as it can then be small for the others.
    std::ranges::stable_sort(ranges, std::greater(),
                             [&](const ProbedRange& range) { return size_at(problems_.front(), range.constant); });
    for (const ProbedRange& range : ranges) in_turn([&](Probed& kernel) { go_along(range, kernel); });
    in_turn([&](Probed& kernel) { move_all_at_once(kernel); });
    in_turn([&](Probed& kernel) { move_floats(kernel); });
    for (Probed& kernel : kernels_) {
      for (const TunedProblem& problem : problems_) heed_failure(kernel, problem);
      if (!kernel.is_start) limit_lengths(kernel);
      kernel.service.key = service_key(kernel.home->plan());
      kernel.home->services.push_back(std::move(kernel.service));
    }
  }

 private:
  struct Passed {
    const ProbedRange* range;
    SizeSearch::Steps steps;
  };

  /// Those whose turn is still to come share the trials of the one whose turn it is.
  void in_turn(const std::function<void(Probed&)>& step) {
    for (Probed& kernel : kernels_) kernel.crashes = 0, kernel.has_failed = false;
    for (waiting_ = all_; !waiting_.empty(); waiting_.erase(waiting_.begin())) step(*waiting_.front());
  }

  static void find_alignment(Probed& kernel) {
    const std::vector<Buffer> buffers = buffers_of(kernel.planned->plan(), *kernel.candidate);
    // Other sizes may take other launches, which a trial here does not run.
    Candidate every_launch{.id = kernel.candidate->id, .buffers = kernel.candidate->buffers};
    for (const Launch* launch : kernel.code) {
      if (launch != nullptr) every_launch.launches.push_back(*launch);
    }
    const bool runs_them_all = every_launch.launches.size() == kernel.candidate->launches.size();
    const auto [likely, of_descriptors, may_take_less] =
        likely_alignment(kernel.planned->plan(), every_launch, kernel.planned->folder);
    const auto at_least = [&, &needed = likely](std::uint32_t bytes) {
      Alignments raised = needed;
      for (const Buffer& buffer : buffers) raised[buffer.name] = std::max(raised[buffer.name], bytes);
      return raised;
    };
    Alignments& alignment = kernel.service.alignment = likely;
    if (!Trials::takes(kernel, alignment)) {
      constexpr std::uint32_t kOfVectors = 16;
      alignment = at_least(kOfVectors);
      if (!Trials::takes(kernel, alignment)) alignment = at_least(kMeasuredAlignment);
      return;
    }
    // Where a fault is not only ours to bear, nothing is tried that is likely to fault.
    if (!may_take_less || !runs_them_all || kernel.planned->runner.faults_spread()) return;
    Alignments least = likely;
    for (const Buffer& buffer : buffers) {
      // Each alone, as a kernel may test one address and go on to use another.
      Alignments one_less = at_least(kMeasuredAlignment);
      const std::uint32_t lowest = alignment_of(buffer.name, buffer.type, of_descriptors);
      for (std::uint32_t bytes = alignment_of(buffer.name, buffer.type, likely) / 2;
           bytes >= lowest && kernel.crashes < 2; bytes /= 2) {
        one_less[buffer.name] = bytes;
        if (!Trials::takes(kernel, one_less)) break;
        least[buffer.name] = bytes;
        if (bytes == size_of(buffer.type)) least.erase(buffer.name);
      }
    }
    if (least != likely && Trials::takes(kernel, least)) alignment = least;
  }

  /// A search may not have tried it at the best home. Kernels that share one share their trials.
  void settle_in(Probed& kernel) {
    kernel.home = &problems_.front();
    const CandidateTable::Entry* entry = kernel.home->table.find(kernel.candidate->id);
    const bool is_untried = entry == nullptr || entry->verdict.status == Status::kNotRun;
    if (kernel.home != kernel.planned && !(is_untried && trials_.at(kernel, {}) == Result::kPassed))
      kernel.home = kernel.planned;
    for (const std::string& constant : free_constants_)
      kernel.service.sizes[constant] = Span::only(size_at(*kernel.home, constant));
  }

  [[nodiscard]] std::optional<std::vector<Buffer>> buffers_with(const Probed& kernel,
                                                                const ProblemValues& values) const {
    try {
      return buffers_at({kernel.planned->plan(), formulas_}, *kernel.candidate,
                        moved_to(kernel.home->plan().problem, values, formulas_));
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Its large constants at a small size that it has passed, so that the next one's probes are quick. A reference
  /// command was asked only about the tuned ones.
  [[nodiscard]] ProblemValues made_small(const Probed& kernel) const {
    constexpr std::int64_t kSmall = 128;
    ProblemValues values;
    for (const auto& [constant, span] : kernel.service.sizes) {
      if (span.is_one_value()) continue;
      const std::int64_t small = (std::max(kSmall, span.least) + span.multiple - 1) / span.multiple * span.multiple;
      if (span.holds(small) && size_at(*kernel.home, constant) > 2 * small) values[constant] = small;
    }
    return problems_.front().plan().probes.expected.empty() ? values : ProblemValues{};
  }

  void go_along(const ProbedRange& range, Probed& kernel) {
    constexpr std::int64_t kCheapElements = std::int64_t{1} << 22;
    if (range.start_only && !kernel.is_start) return;
    const std::vector<Probed*> others = range.start_only ? std::vector<Probed*>{} : waiting_;
    const auto with = [&, small = made_small(kernel)](std::int64_t value) {
      ProblemValues values = small;
      values[range.constant] = value;
      return values;
    };
    SizeSearch::Subject subject{.try_at =
                                    [&](std::int64_t value) {
                                      return trials_.at(kernel, with(value),
                                                        value > range.to ? std::vector<Probed*>{} : others);
                                    },
                                .own = size_at(*kernel.home, range.constant),
                                .is_start = kernel.is_start};
    for (const TunedProblem& problem : problems_) {
      if (is_right_at(problem, kernel.candidate->id)) subject.right.push_back(size_at(problem, range.constant));
      subject.knows_end |= size_at(problem, range.constant) == range.to;
    }
    subject.can_go_beyond = std::ranges::all_of(lengths_of(buffers_with(kernel, with(range.to))),
                                                [](const auto& len) { return len.second <= kCheapElements; });
    SizeSearch search(range, std::move(subject));
    kernel.service.sizes[range.constant] = search.find();
    if (!search.passed().empty()) passed_[&kernel].push_back({&range, search.passed()});
  }

  /// With each constant at the awkward values of the first of its steps. False after a failure.
  bool passes_all_at_once(Probed& kernel, const std::vector<Passed>& constants) {
    for (std::size_t which = 0; which < kValuesOfAStep && constants.size() > 1; ++which) {
      ProblemValues values;
      for (const auto& [range, steps] : constants) {
        const auto& [step, passed] = *steps.begin();
        const std::int64_t value = passed.at(std::min(which, passed.size() - 1));
        // A single row shows nothing of where the next begins.
        values[range->constant] =
            value == step && kernel.service.sizes[range->constant].holds(3 * step) ? 3 * step : value;
      }
      if (trials_.at(kernel, values, kernel.is_start ? std::vector<Probed*>{} : waiting_) == Result::kFailed)
        return false;
    }
    return true;
  }

  /// Looks for one constant whose coarser divisibility mends a failure of all at once.
  bool coarsen_one(Probed& kernel, const std::vector<Passed>& constants) {
    for (std::size_t at = 0; at < constants.size(); ++at) {
      const SizeSearch::Steps& steps = constants[at].steps;
      std::vector<Passed> coarser = constants;
      bool is_mended = false;
      for (auto step = steps.rbegin(); std::next(step) != steps.rend(); ++step) {
        coarser[at].steps = {*step};
        if (!passes_all_at_once(kernel, coarser)) break;
        kernel.service.sizes[constants[at].range->constant].multiple = step->first;
        is_mended = true;
      }
      if (is_mended) return true;
    }
    return false;
  }

  /// Where nothing mends a failure, the constants that were not swept stay at their values, and then the others too.
  void move_all_at_once(Probed& kernel) {
    std::vector<Passed>& constants = passed_[&kernel];
    for (const bool only_unswept : {true, false}) {
      if (passes_all_at_once(kernel, constants) || coarsen_one(kernel, constants)) return;
      std::erase_if(constants, [&](const Passed& one) {
        if (only_unswept && !one.range->start_only) return false;
        kernel.service.sizes[one.range->constant] = Span::only(size_at(*kernel.home, one.range->constant));
        return true;
      });
    }
  }

  void move_floats(Probed& kernel) {
    const ProblemValues floats = other_floats(kernel.home->plan().problem);
    kernel.service.keeps_floats = !floats.empty() && trials_.at(kernel, floats, waiting_) == Result::kFailed;
  }

  /// What went wrong at a tuned problem counts, whatever the probes found.
  void heed_failure(Probed& kernel, const TunedProblem& problem) const {
    const CandidateTable::Entry* entry = problem.table.find(kernel.candidate->id);
    if (entry == nullptr || !went_wrong(entry->verdict) || !kernel.service.spans(problem.plan().problem)) return;
    for (auto& [constant, span] : kernel.service.sizes) {
      const std::int64_t wrong = size_at(problem, constant);
      const std::int64_t own = size_at(*kernel.home, constant);
      if (wrong == own) continue;
      std::int64_t nearest = own;
      std::int64_t common = own;
      for (const TunedProblem& other : problems_) {
        if (!is_right_at(other, kernel.candidate->id)) continue;
        const std::int64_t right = size_at(other, constant);
        common = std::gcd(common, right);
        if (wrong > own ? right > nearest && right < wrong : right < nearest && right > wrong) nearest = right;
      }
      if (common != 0 && wrong % common != 0) {
        span.multiple = std::lcm(span.multiple, common);
      } else {
        (wrong > own ? span.most : span.least) = nearest;
      }
    }
  }

  /// The ends of the spans were not tried together.
  void limit_lengths(Probed& kernel) const {
    ProblemValues corner;
    std::map<std::string, std::int64_t> longest;
    const auto note = [&](const ProblemValues& values) {
      for (const auto& [name, len] : lengths_of(buffers_with(kernel, values)))
        longest[name] = std::max(longest[name], len);
    };
    for (const auto& [constant, span] : kernel.service.sizes) note({{constant, corner[constant] = span.most}});
    for (const TunedProblem& problem : problems_) {
      if (is_right_at(problem, kernel.candidate->id)) note(problem.plan().problem);
    }
    const std::map<std::string, std::int64_t> at_corner = lengths_of(buffers_with(kernel, corner));
    for (const formulas::Buffer& buffer : formulas_.run.buffers) {
      if (!longest.contains(buffer.name)) continue;
      const std::int64_t safe =
          std::max(longest.at(buffer.name), INT32_MAX / static_cast<std::int64_t>(size_of(buffer.type)));
      if (!at_corner.contains(buffer.name) || at_corner.at(buffer.name) > safe)
        kernel.service.most_elements[buffer.name] = safe;
    }
  }

  const std::vector<TunedProblem>& problems_;
  const formulas::Formulas& formulas_;
  const std::vector<std::string>& free_constants_;
  std::deque<Probed> kernels_;
  Trials trials_;
  std::vector<Probed*> all_;
  std::vector<Probed*> waiting_;
  std::map<const Probed*, std::vector<Passed>> passed_;
};

/// The kernels that have no service yet. `chosen` is by problem.
std::deque<Probed> kernels_to_probe(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas,
                                    const std::vector<std::optional<std::string>>& chosen) {
  std::vector<std::optional<std::string>> ids = chosen;
  std::optional<std::string> start;
  for (const TunedProblem& problem : problems) start = start ? start : problem.plan().start;
  ids.push_back(start);
  std::deque<Probed> kernels;
  std::set<std::string> seen;
  bool lacks_any = false;
  for (const std::optional<std::string>& id : ids) {
    const std::optional<Portable> portable =
        id && seen.insert(*id).second ? Trials::portable(problems, formulas, *id) : std::nullopt;
    if (!portable) continue;
    kernels.push_back({*portable, portable->planned, id == start});
    kernels.back().service.id = *id;
    lacks_any |= std::ranges::none_of(
        problems, [&](const TunedProblem& one) { return find_service(one.services, *id, one.plan()) != nullptr; });
  }
  if (!lacks_any) return {};
  // A stray read that every configuration has would fault at each probe, as it would at the tuned sizes.
  bool spares_pages = problems.front().runner.faults_spread();
  for (std::size_t p = 0; p < problems.size(); ++p) {
    problems[p].services.clear();
    const CandidateTable::Entry* member = problems[p].table.find(chosen[p].value_or(""));
    if (member == nullptr) continue;
    spares_pages |= member->verdict.audit && !member->verdict.audit->shared_hazards.empty();
    std::vector<std::string>& known = std::ranges::find(kernels, *chosen[p], [](const Probed& one) {
                                        return one.service.id;
                                      })->service.partly_written;
    if (known.empty()) known = Trials::partly_written(problems[p], member->candidate);
  }
  for (Probed& kernel : kernels) {
    if (spares_pages) kernel.placing = worker::Placing::kLeastAligned;
    if (std::ranges::count(chosen, std::optional(kernel.service.id)) == 0)
      kernel.service.partly_written = Trials::partly_written(*kernel.planned, *kernel.candidate);
  }
  return kernels;
}

/// The problems of one family that have a member of the table.
struct Family {
  formulas::Formulas formulas;
  std::vector<std::string> free_constants;
  std::vector<std::size_t> problems;  ///< In the order in which they suit as homes.
};

std::vector<Family> families_to_probe(const std::vector<TunedProblem>& problems,
                                      const std::vector<std::optional<std::string>>& chosen) {
  std::deque<formulas::Formulas> all;
  std::vector<FormulatedPlan> plans;
  for (const TunedProblem& problem : problems) {
    std::optional<formulas::Formulas> own = formulas::formulas_of(problem.plan(), "the plan");
    if (!own || problem.plan().checks.empty()) return {};
    plans.push_back({problem.plan(), all.emplace_back(std::move(*own))});
  }
  const Families sorted = families_of(plans);
  std::vector<Family> families;
  for (std::vector<std::size_t>& own : homes_by_family(sorted, plans)) {
    std::erase_if(own, [&](std::size_t p) { return !chosen[p]; });
    if (!own.empty()) families.push_back({all[own.front()], sorted.free_constants, own});
  }
  return families;
}

}  // namespace

std::vector<std::size_t> where_to_audit_start(const std::vector<TunedProblem>& problems,
                                              const std::vector<std::optional<std::string>>& chosen) {
  std::vector<std::size_t> places;
  if (std::ranges::none_of(problems, [](const TunedProblem& one) { return one.plan().start.has_value(); }))
    return places;
  for (Family& family : families_to_probe(problems, chosen)) {
    const auto start_at = [&](std::size_t p) { return problems[p].table.find(problems[p].plan().start.value_or("")); };
    std::erase_if(family.problems,
                  [&](std::size_t p) { return start_at(p) == nullptr || !can_win(start_at(p)->verdict); });
    const auto is_audited = [&](std::size_t p) { return start_at(p)->verdict.audit.has_value(); };
    if (!family.problems.empty() && std::ranges::none_of(family.problems, is_audited))
      places.push_back(family.problems.front());
  }
  return places;
}

double probing_seconds(const Plan& plan, double longest_s) {
  constexpr double kOfSmallSizesS = 0.35;
  const auto cost = [](const ProbedRange& range) { return range.start_only ? kOfSmallSizesS / 4 : kOfSmallSizesS; };
  const std::vector<ProbedRange>& ranges = plan.probes.ranges;
  return ranges.empty() ? 0 : std::transform_reduce(ranges.begin(), ranges.end(), 1.5 * longest_s, std::plus(), cost);
}

void find_services(const std::vector<TunedProblem>& problems, const std::vector<std::optional<std::string>>& chosen) {
  for (const Family& family : families_to_probe(problems, chosen)) {
    std::vector<TunedProblem> own;
    std::vector<std::optional<std::string>> members;
    for (const std::size_t p : family.problems) {
      own.push_back(problems[p]);
      members.push_back(chosen[p]);
    }
    std::deque<Probed> kernels = kernels_to_probe(own, family.formulas, members);
    if (!kernels.empty()) Coverage(own, family.formulas, family.free_constants, std::move(kernels)).find();
  }
  log::debug("probed the sizes");
}

}  // namespace ptxtune::supervisor
