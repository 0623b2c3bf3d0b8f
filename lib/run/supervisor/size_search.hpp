#pragma once

#include <functional>
#include <map>
#include <vector>

#include "formats/service.hpp"
#include "supervisor/trials.hpp"

namespace ptxtune::supervisor {

/// Finds the values of one constant that a kernel is right at, while the others stay as they are.
///
/// 1. The divisibility: odd multiples of each step, on both sides of a round size. The steps come coarsest first, so
///    that a kernel fails once and not at each finer one. Where the usual ones fail or do not apply, the same around
///    its own size.
/// 2. The least value: the step itself, and after a failure four times as much. A sum's lost tail is plain to see only
///    here, so a failure that a smaller, rounder size does not have makes the divisibility coarser.
/// 3. The greatest: one past a large tile, and the range's end, as awkward as the divisibility allows. After a failure
///    there, a coarser divisibility if a larger tuned size was right, and else half as much.
///
/// `start` is the user's own default, so it loses only what it fails. It is also tried at twice the range's end.
class SizeSearch {
 public:
  /// By step, the values that passed.
  using Steps = std::map<std::int64_t, std::vector<std::int64_t>>;

  struct Subject {
    std::function<Trials::Result(std::int64_t value)> try_at;
    std::int64_t own = 0;             ///< The value at its home.
    std::vector<std::int64_t> right;  ///< The tuned values at which it was right.
    bool is_start = false;
    bool can_go_beyond = false;  ///< Twice the range's end is cheap enough.
    bool knows_end = false;      ///< The range's end is a tuned value.
  };

  SizeSearch(const ProbedRange& range, Subject subject) : range_(range), with_(std::move(subject)) {}

  Span find();
  /// After find().
  [[nodiscard]] const Steps& passed() const { return passed_; }

 private:
  bool passes(std::int64_t value);
  /// True only where it ran and was wrong.
  bool fails(std::int64_t value);
  /// The steps that pass, among the multiples of `unit` that are below `below`.
  Steps find_steps(std::int64_t around, std::int64_t most, std::int64_t unit, std::int64_t below = INT64_MAX);
  /// Starts the span anew from the finest of `passed_`. False when there is none.
  bool take_finest();
  /// These give false where no divisibility is left.
  bool find_least();
  bool climb_to(std::int64_t most);
  void find_end();

  const ProbedRange& range_;
  Subject with_;
  Steps passed_;
  Span span_;
  int failures_ = 0;
  bool is_cut_above_ = false;  ///< By a failure, as is the next.
  bool is_cut_below_ = false;
};

}  // namespace ptxtune::supervisor
