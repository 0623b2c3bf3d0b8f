#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"
#include "worker/kinship.hpp"

namespace ptxtune::worker {

/// Judges what a run left in the buffers by the plan's checks.
class Checker {
 public:
  Checker(const std::vector<Check>& checks, Expectations& expectations, Kinship& kinship, driver::Stream& stream,
          Inspector& inspector, Memory& memory)
      : checks_(checks),
        expectations_(expectations),
        kinship_(kinship),
        stream_(stream),
        inspector_(inspector),
        memory_(memory),
        readback_(stream, memory) {}

  /// Throws a `wrong_result` Rejection for the first check that fails. Raises the verdict's `accuracy` to the errors
  /// that it finds on the planned inputs or against a peer, or sets it to those of a failure.
  void judge(Basis basis, Verdict& verdict);

  /// After another run of the reference: notes how far its values have moved. False when none has.
  bool note_variation(Basis basis);

  /// What the last run left for one check of values, and what that should be.
  struct Pair {
    Column got;
    Expected expected;
  };
  /// For all such checks that `basis` covers. The columns last until the next call.
  std::vector<Pair> pairs(Basis basis);

  /// By check, with no run needed. The buffers must hold their initial contents.
  std::vector<Survey> survey(Basis basis);
  /// Likewise, of the planned inputs.
  std::vector<Answer> answers();

 private:
  /// The output as it is to be compared: cut to its count, and sorted where the order does not count.
  Column output(const ValuesCheck& check, Basis basis);
  void arrange_rows(const ValuesCheck& check, Basis basis);
  void judge(const ValuesCheck& check, std::size_t index, Basis basis, Verdict& verdict);
  void judge(const DigestCheck& check, std::size_t index, Basis basis, Verdict& verdict);
  void judge(const RowsCheck& check, std::size_t index, Basis basis, Verdict& verdict);

  const std::vector<Check>& checks_;
  Expectations& expectations_;
  Kinship& kinship_;
  driver::Stream& stream_;
  Inspector& inspector_;
  Memory& memory_;
  Readback readback_;
  std::map<std::string, Column> arranged_;  ///< By buffer, for the run that is being judged.
  std::vector<driver::DeviceMemory> sorted_copies_;
  std::vector<Kinship::Difference> reordered_;  ///< Likewise.
};

}  // namespace ptxtune::worker
