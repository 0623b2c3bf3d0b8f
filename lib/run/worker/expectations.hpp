#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/check.hpp"
#include "formats/plan_files.hpp"
#include "worker/memory.hpp"
#include "worker/readback.hpp"
#include "worker/reference_store.hpp"

namespace ptxtune::worker {

/// What one check of values holds an output to.
struct Expected {
  Column values;        ///< On the device; sorted where the order does not count.
  Tolerance tolerance;  ///< With the numbers that are in force.
  Leniency leniency;
  double most = 0;          ///< As in Magnitudes.
  double noise = 0;         ///< How far the reference differs from itself between runs.
  bool must_vary = false;   ///< A constant output fails, even within the tolerance.
  bool zeros_pass = false;  ///< An output of zeros would pass, though it is not what is expected.
};

/// True when so few elements mismatch, and so little, that the check passes.
bool is_tolerable(const Deviation& deviation, const Tolerance& tolerance, std::uint64_t elements);

/// Thrown for expected values that were only on the device, and are there no more.
struct LostValues {
  InputSet inputs;
};

/// The expected results of a plan's checks on each basis: from the plan's files, or as the reference gave them.
class Expectations {
 public:
  Expectations(const Plan& plan, const PlanFolder& folder, driver::Stream& stream, Inspector& inspector, Memory& memory,
               std::size_t problem);

  /// False when nothing says what the check should find on that basis.
  [[nodiscard]] bool covers(std::size_t check, Basis basis) const;

  /// True when that comes from a kernel's run, and not from the plan.
  [[nodiscard]] bool is_adopted(std::size_t check, Basis basis) const;

  /// For a ValuesCheck. Puts the values on the device if they are not there.
  Expected values(std::size_t check, Basis basis);
  /// For any check that is_adopted().
  [[nodiscard]] ReferenceStore::Entry entry(std::size_t check, Basis basis) const { return store_.entry(basis, check); }

  /// Takes what the buffers hold as the expected result of every check that is_adopted().
  /// A buffer that has one of `files` gets its values from there.
  void adopt(Basis basis, const std::map<std::string, std::string>& files = {});
  /// After adopt() on the planned inputs, where the reference is a recorded one: takes the plan's files in place of its
  /// outputs, and keeps what was noted of its noise. False when there are none.
  bool turn_to_recorded_files();
  /// After another run of the reference: takes the values that were lost, and leaves all else as it is.
  void renew(Basis basis);
  /// Notes that another run of the reference gave an element that differs by so much.
  void note_noise(std::size_t check, Basis basis, double noise);
  /// True when values of another than the planned basis have been put on the device.
  [[nodiscard]] bool holds_other_bases() const { return !known_.empty() && known_.rbegin()->first.first != Basis{}; }
  /// Frees the device memory of all but the planned basis.
  void release_other_bases();

  /// The place among the checks of a buffer in an `any_order` list.
  [[nodiscard]] std::size_t check_of(const std::string& buffer, const std::vector<std::string>& row) const;

 private:
  [[nodiscard]] std::string stored_values(std::size_t check, Basis basis) const;
  [[nodiscard]] std::string ordered_values(std::size_t check, Basis basis) const;
  /// How messages, and Memory, name them.
  [[nodiscard]] std::string name_of_values(std::size_t check, Basis basis) const;
  [[nodiscard]] Column output_of(std::size_t check) const;
  /// From the device, where the run left them.
  void take_values(std::size_t check, Basis basis);
  void adopt_file(std::size_t check, Basis basis, const FileInit& file);
  void adopt_values(std::size_t check, Basis basis, const std::map<std::string, std::string>& files);
  /// Zeros where no values are known on that basis.
  [[nodiscard]] Magnitudes magnitudes_on(std::size_t check, Basis basis);
  Expected settle(std::size_t check, Basis basis, Column values, Magnitudes magnitudes);

  const std::vector<Check>& checks_;
  bool has_recorded_reference_;
  const PlanFolder& folder_;
  Inspector& inspector_;
  Memory& memory_;
  Readback readback_;
  ReferenceStore store_;
  std::map<std::pair<Basis, std::size_t>, Magnitudes> magnitudes_of_files_;
  /// Where the inputs never pass through the host, the reference's outputs do not either. Running it again after a
  /// fault costs less than keeping them.
  bool stays_on_device_;
  /// Has all that were put on the device. Empty where the tolerance is still to be worked out.
  std::map<std::pair<Basis, std::size_t>, std::optional<Expected>> known_;
};

}  // namespace ptxtune::worker
