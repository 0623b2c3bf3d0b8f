#include "worker/sensitivity.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "arrays/elements.hpp"
#include "base/files.hpp"

namespace ptxtune::worker {
namespace {

/// An output as one run left it.
struct Snapshot {
  Snapshot(driver::Stream& stream, Column output)
      : memory(output.span.bytes + 1), column{{memory.address(), output.span.bytes}, output.type} {
    stream.copy(memory.address(), output.span);
  }
  driver::DeviceMemory memory;
  Column column;
};

std::vector<Snapshot> snapshots(Examiner& examiner) {
  std::vector<Snapshot> all;
  for (const Checker::Pair& pair : examiner.checker().pairs(examiner.basis()))
    all.emplace_back(examiner.tools().stream, pair.got);
  return all;
}

/// Moves each float input by about a tenth of `rtol`, or of its own type's default. A second call moves them back.
void jiggle_inputs(Examiner& examiner, double rtol, std::uint64_t seed) {
  constexpr double kMostShare = 5e-3;
  for (const Buffer& buffer : examiner.buffers()) {
    const auto contents = examiner.tools().memory.initial_contents(buffer.name);
    if (!holds_input(buffer) || !is_float(buffer.type) || !contents) continue;
    const double share = std::min((rtol > 0 ? rtol : default_tolerance(buffer.type).rtol) / 10, kMostShare);
    // An input whose last bit is worth more than that would excuse real errors.
    if (const int bits = std::ilogb(share) + fraction_bits(buffer.type) + 2; bits > 0)
      examiner.tools().inspector.jiggle(*contents, bits, seed);
  }
}

/// What an element is set to. Integers may be indexes, so they get the extremes that their buffer has anyway.
std::array<Bits, 2> extremes_of(Column input, const Examiner::Tools& with) {
  const ElementType type = input.type;
  if (is_float(type)) {
    return {repeated_byte(poison_byte(Poison::kHigh, type), type),
            repeated_byte(poison_byte(Poison::kLow, type), type)};
  }
  const std::string elements = Readback(with.stream, with.memory).bytes(input.span);
  std::array<Bits, 2> extremes;
  extremes.fill(element_at(elements, size_of(type), 0));
  for (std::uint64_t i = 1; i < input.len(); ++i) {
    const Bits bits = element_at(elements, size_of(type), i);
    if (to_double(type, bits) > to_double(type, extremes[0])) extremes[0] = bits;
    if (to_double(type, bits) < to_double(type, extremes[1])) extremes[1] = bits;
  }
  return extremes;
}

/// The golden ratio spreads them evenly, however many there are.
std::uint64_t place_in_round(std::uint64_t round, std::uint64_t len) {
  if (round < 2) return round == 0 ? len - 1 : 0;
  const double share = std::fmod(static_cast<double>(round) * std::numbers::phi, 1.0);
  return std::min(static_cast<std::uint64_t>(share * static_cast<double>(len)), len - 1);
}

Response response_of_run(Examiner& examiner, const Subject& subject) {
  examiner.run_unchecked(subject);
  Verdict judged;
  try {
    examiner.checker().judge(examiner.basis(), judged);
  } catch (const Rejection&) {
    return Response::kChanged;
  }
  const bool is_noisy = std::ranges::any_of(examiner.checker().pairs(examiner.basis()),
                                            [](const Checker::Pair& pair) { return pair.expected.noise > 0; });
  const bool is_same = std::ranges::all_of(judged.accuracy, [](const Accuracy& one) { return one.max_abs_error == 0; });
  return is_same || is_noisy ? Response::kNone : Response::kUnclear;
}

Response response_to(Column input, std::uint64_t index, const std::array<Bits, 2>& extremes, Examiner& examiner,
                     const Subject& subject) {
  if (extremes[0] == extremes[1]) return Response::kUnclear;
  const std::size_t width = size_of(input.type);
  const auto set = [&](Bits bits) {
    examiner.tools().stream.upload(input.span.address + index * width, bytes_of(std::array{bits}).substr(0, width));
  };
  const Bits original = examiner.tools().inspector.element(input, index);
  Response most = Response::kNone;
  for (const Bits extreme : extremes) {
    if (most == Response::kChanged) break;
    set(extreme);
    most = std::max(most, response_of_run(examiner, subject));
  }
  set(original);
  return most;
}

enum class Repeats { kRoughly, kExactly };

bool moves_as_far(Examiner& examiner, const Subject& subject, Repeats repeats) {
  constexpr std::uint64_t kJiggles = 8;
  constexpr double kMargin = 4;
  const Examiner::Tools& with = examiner.tools();
  const std::vector<Snapshot> failed = snapshots(examiner);
  const std::vector<Checker::Pair> pairs = examiner.checker().pairs(examiner.basis());
  // Movement is measured from a second run. The first may be a stale answer, which would excuse itself.
  examiner.run_unchecked(subject);
  const std::vector<Snapshot> own = snapshots(examiner);
  std::vector<driver::DeviceMemory> slacks;
  double rtol = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::uint64_t len = pairs[i].expected.values.len();
    if (failed[i].column.len() != len || own[i].column.len() != len) return false;
    if (repeats == Repeats::kExactly &&
        with.inspector.digest(failed[i].column.span) != with.inspector.digest(own[i].column.span))
      return false;
    with.stream.fill({slacks.emplace_back((len + 1) * sizeof(double)).address(), len * sizeof(double)}, 0);
    rtol = std::max(rtol, pairs[i].expected.tolerance.rtol);
  }
  for (std::uint64_t seed = 1; seed <= kJiggles; ++seed) {
    jiggle_inputs(examiner, rtol, seed);
    examiner.run_unchecked(subject);
    const std::vector<Checker::Pair> moved = examiner.checker().pairs(examiner.basis());
    for (std::size_t i = 0; i < moved.size(); ++i) {
      if (moved[i].got.len() == own[i].column.len())
        with.inspector.widen(slacks[i].address(), moved[i].got, own[i].column.span.address, kMargin);
    }
    jiggle_inputs(examiner, rtol, seed);
  }
  examiner.run_unchecked(subject);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Expected& expected = pairs[i].expected;
    const bool has_slack = repeats == Repeats::kRoughly || expected.tolerance.follows_data;
    const Deviation left = with.inspector.compare(failed[i].column, expected.values.span.address, expected.tolerance,
                                                  {expected.leniency.finite_only, has_slack ? slacks[i].address() : 0});
    if (!is_tolerable(left, expected.tolerance, expected.values.len())) return false;
  }
  return true;
}

}  // namespace

bool rounding_explains(Examiner& examiner, const Subject& subject) {
  return moves_as_far(examiner, subject, Repeats::kRoughly);
}

bool cancelling_explains(Examiner& examiner, const Subject& subject) {
  return moves_as_far(examiner, subject, Repeats::kExactly);
}

void check_allowing_for_rounding(Examiner& examiner, const Subject& subject, Poisons poisons) {
  const std::vector<Accuracy> before = subject.verdict.accuracy;
  try {
    examiner.check(subject, poisons);
  } catch (const Mismatch&) {
    if (examiner.basis().has_planned_inputs() || !rounding_explains(examiner, subject)) throw;
    subject.verdict.accuracy = before;
  }
}

std::vector<Response> perturb(Examiner& examiner, const Subject& subject, const Plan& plan) {
  constexpr std::uint64_t kFewestRounds = 4;
  constexpr double kPatienceS = 0.25;
  const Clock::time_point end = after(kPatienceS);
  std::map<std::string, std::array<Bits, 2>> extremes;
  std::vector<Response> responses;
  for (std::uint64_t round = 0; round < kFewestRounds || (round < kMostPerturbingRounds && Clock::now() < end);
       ++round) {
    for (const Buffer& buffer : plan.buffers) {
      if (!holds_input(buffer)) continue;
      const auto input = examiner.tools().memory.initial_contents(buffer.name);
      // In a buffer of the candidate's own, the same index may mean something else. A program's integers may be
      // addresses.
      if (!input || input->len() == 0 || (plan.recorded && !is_float(buffer.type)) ||
          std::ranges::count(subject.candidate.buffers, buffer.name, &Buffer::name) > 0) {
        responses.push_back(Response::kUnclear);
        continue;
      }
      if (round == 0) extremes[buffer.name] = extremes_of(*input, examiner.tools());
      responses.push_back(
          response_to(*input, place_in_round(round, input->len()), extremes[buffer.name], examiner, subject));
    }
  }
  examiner.run_unchecked(subject);
  return responses;
}

}  // namespace ptxtune::worker
