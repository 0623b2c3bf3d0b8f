#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"
#include "ptx_reader/habits.hpp"
#include "worker/expectations.hpp"

namespace ptxtune::worker {

/// True when so few floats mismatch, under the default tolerance, that they may be sums which cancelled.
bool may_have_cancelled(const Expected& expected, const Deviation& deviation);

/// Tells outputs that differ as those of right kernels do from wrong ones. Each kind needs its evidence:
///
/// | Kind             | In the code          | In the outputs                                                  |
/// |------------------|----------------------|-----------------------------------------------------------------|
/// | Cancelled floats |                      | A few are off, by no more than their neighbours may be          |
/// | Rounded integers | A conversion         | A few are one step off, whole or in a packed field              |
/// | Partial sums     |                      | See are_partial_sums()                                          |
/// | Atomic order     | A place from atomics | The same rows in another order                                  |
/// | Random stream    | A generator          | Another mask; or without inputs, a sample of the same kind      |
///
/// The first two hold under a default tolerance. The others hold only where nobody said what is right: against an
/// elected reference, and in a recorded plan. Only partial sums may differ in length. Code without PTX shows nothing.
class Kinship {
 public:
  /// One check that mismatches.
  struct Difference {
    const ValuesCheck* check;
    Column got;
    Expected expected;
    Deviation deviation;
  };

  Kinship(const Plan& plan, const PlanFolder& folder, driver::Stream& stream, Inspector& inspector, Memory& memory)
      : plan_(plan), folder_(folder), inspector_(inspector), memory_(memory), readback_(stream, memory) {}

  /// Whose outputs are judged from here on.
  void turn_to(const Candidate& candidate);
  /// True when the difference is of such a kind, which the verdict then notes. One of order joins `reordered`.
  bool explains(const Difference& difference, Verdict& verdict, std::vector<Difference>& reordered);
  /// The same for an output whose length is not the expected one.
  bool explains_length(const Difference& difference, Verdict& verdict);
  /// For all those of one run: whether elements of one index stayed together.
  bool keeps_rows(const std::vector<Difference>& reordered);

 private:
  /// Of the code that writes the output.
  ptx::Habits habits(const Difference& difference);
  bool are_near_misses(const Difference& difference, double near);
  bool is_rounded_otherwise(const Difference& difference);
  bool has_same_rows(const std::vector<Difference>& columns);
  [[nodiscard]] bool has_only_seeds() const;
  /// The kinds that take a look on the host.
  std::optional<Caution> kind_of(const Difference& difference);
  /// The same, each worked out once.
  std::optional<Caution> known_kind_of(const Difference& difference);
  /// True where nobody said what is right.
  [[nodiscard]] bool is_open(const ValuesCheck& check) const;

  const Plan& plan_;
  const PlanFolder& folder_;
  Inspector& inspector_;
  Memory& memory_;
  Readback readback_;
  std::vector<Launch> kernels_;  ///< The first launch of each.
  bool is_one_launch_ = false;
  std::map<std::pair<std::string, std::optional<ptx::Parameters>>, ptx::Habits> habits_;  ///< By file and output.
  /// By a digest of the code and both outputs, since an audit brings the same ones hundreds of times.
  std::map<std::string, std::optional<Caution>> kinds_;
};

}  // namespace ptxtune::worker
