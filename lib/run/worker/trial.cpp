#include "worker/trial.hpp"

#include <algorithm>

#include "arrays/elements.hpp"
#include "worker/sensitivity.hpp"

namespace ptxtune::worker {
namespace {

constexpr Poisons kTrialPoisons{Poison::kSecond, Poison::kFirst};

/// Runs from the buffers as they are, and gives what the run leaves in one.
std::string after_a_run(const Examiner::Tools& with, Pipeline& pipeline, driver::Span span) {
  with.timer.observe(pipeline);
  return Readback(with.stream, with.memory).bytes(span);
}

/// An element that keeps its first value may have been written with it. Another first value tells. Only such elements
/// are changed, and only in their lowest bit, since a counter or an index may be among the others.
bool leaves_some_alone(const Examiner::Tools& with, Pipeline& pipeline, Column column) {
  const std::size_t width = size_of(column.type);
  with.memory.restore();
  std::string first = Readback(with.stream, with.memory).bytes(column.span);
  const std::string usual = after_a_run(with, pipeline, column.span);
  std::vector<std::uint64_t> kept;
  for (std::uint64_t i = 0; i < column.len(); ++i) {
    if (element_at(first, width, i) == element_at(usual, width, i)) kept.push_back(i);
  }
  if (kept.empty()) return false;
  for (const std::uint64_t i : kept) first[i * width] ^= 1;
  with.memory.restore();
  with.stream.upload(column.span.address, first);
  const std::string other = after_a_run(with, pipeline, column.span);
  return std::ranges::any_of(
      kept, [&](std::uint64_t i) { return element_at(first, width, i) == element_at(other, width, i); });
}

}  // namespace

void Trial::run(const Subject& subject, const std::function<Pipeline()>& load) {
  const Examiner::Tools& with = examiner_.tools();
  bool is_exact = true;
  if (job_.basis == kPeerBasis) {
    for (const Buffer& buffer : examiner_.buffers()) with.memory.poison_guards(buffer.name, Poison::kFirst);
  }
  try {
    examiner_.check(subject, kTrialPoisons);
  } catch (const Mismatch& mismatch) {
    if (!rounding_explains(examiner_, subject)) {
      Rejection plain = mismatch.without_advice();
      if (mismatch.is_disagreement()) plain.mark_as_disagreement();
      throw std::move(plain);
    }
    is_exact = false;
  }
  for (const Placements::Spot spot :
       {Placements::Spot::kLeastAligned, Placements::Spot::kEnd, Placements::Spot::kStart}) {
    const bool is_inside = spot == Placements::Spot::kLeastAligned;
    if (job_.placing < (is_inside ? Placing::kLeastAligned : Placing::kAgainstPages)) return;
    placements_.as_a_caller_may(examiner_.buffers(), job_.alignment, spot);
    Pipeline moved = load();
    try {
      if (is_inside && is_exact) {
        examiner_.check({subject.candidate, moved, subject.verdict}, kTrialPoisons);
      } else {
        with.timer.observe(moved);
      }
    } catch (const Mismatch& mismatch) {
      throw Rejection(Status::kWrongResult, "with less aligned buffers, {}", mismatch.without_advice().what());
    }
  }
}

std::vector<std::string> partly_written(Examiner& examiner, const Subject& subject) {
  const Examiner::Tools& with = examiner.tools();
  std::vector<std::string> names;
  with.memory.seal();
  for (const Buffer& buffer : examiner.buffers()) {
    if (is_cleared_output(buffer) && leaves_some_alone(with, subject.pipeline, with.memory.column(buffer.name)))
      names.push_back(buffer.name);
  }
  with.memory.repair();
  return names;
}

}  // namespace ptxtune::worker
