#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/pinned_files.hpp"
#include "formats/plan.hpp"

namespace ptxtune {

/// The folder that a plan's relative paths start from. Thread-safe.
class PlanFolder {
 public:
  explicit PlanFolder(std::filesystem::path root) : root_(std::move(root)) {}
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// Throws InputError for a path that is absolute or leaves the folder, also through a link.
  [[nodiscard]] std::filesystem::path resolve(std::string_view relative) const;
  /// fingerprint_file() of that path, computed once.
  const std::string& fingerprint(const std::string& relative) const { return pinned_.fingerprint(resolve(relative)); }
  /// The versions that those fingerprints are of.
  PinnedFiles& pinned() const { return pinned_; }
  /// Every file that is read to run and check the candidate.
  [[nodiscard]] std::vector<std::filesystem::path> files_of(const Plan& plan, const Candidate& candidate) const;
  /// Null unless the buffer's contents must come from lent memory, as their file does not exist.
  [[nodiscard]] const Loan* loan_of(const Buffer& buffer) const;

 private:
  std::filesystem::path root_;
  mutable std::mutex mutex_;
  mutable PinnedFiles pinned_;
  mutable std::map<std::string, std::filesystem::path, std::less<>> resolved_;
};

/// The plan's buffers with the candidate's added or put in their place.
std::vector<Buffer> buffers_of(const Plan& plan, const Candidate& candidate);
/// Likewise the trace fields.
std::vector<TraceField> trace_of(const Plan& plan, const Candidate& candidate);
/// The first of a candidate's launches of each kernel.
std::vector<const Launch*> kernels_of(const Candidate& candidate);
/// The kernels that it launches from each PTX file.
std::map<std::string, std::vector<std::string>> entries_by_ptx(const Candidate& candidate);

/// True when the check takes something from the reference.
bool needs_reference(const Check& check);
/// True when the expected files are the named reference's own outputs, so that it can give those of other inputs.
bool has_recorded_reference(const Plan& plan);

/// The plan's reference, if it is of Reference::Kind::kPlain and a check needs it.
const Reference* plain_reference_of(const Plan& plan);

/// Whether two candidates get the same problem in that set of inputs. Without `other`, that is whatever made the
/// plan's files.
bool vary_alike(const Plan& plan, const Candidate& one, const Candidate* other, InputSet inputs);

/// Throws InputError unless the parts fit together: unique IDs and names, every buffer that is named exists, patches
/// lie inside their records, tolerances are not negative, a reference exists where one is needed, and every file exists
/// inside the folder with the right length. PTX contents are not judged here: a bad one costs only its candidates.
void check_plan(const Plan& plan, const PlanFolder& folder, std::string_view origin);
/// The part of check_plan() that concerns one candidate.
void check_candidate(const Plan& plan, const Candidate& candidate, const PlanFolder& folder, std::string_view origin);

/// Identity of the problem's data: `plan.inputs` if set, else the shared `in` and `inout` buffers, files by content.
std::string inputs_digest(const Plan& plan, const PlanFolder& folder);
/// Identity of all that the candidates share and a result depends on (sizes, buffers, checks, reference, trace,
/// conditions), files by content. Leaves out `measure`, the candidates and the excluded.
std::string setup_digest(const Plan& plan, const PlanFolder& folder);
/// Identity of one candidate, its PTX and data by content.
std::string candidate_digest(const Candidate& candidate, const PlanFolder& folder);
/// Identity of the whole plan, whatever its formatting. `later_candidates` joins the digests of those that it lacks.
std::string plan_digest(const Plan& plan, const PlanFolder& folder, std::string_view later_candidates = {});

/// Reads the PTX of a plan that check_plan() accepts. Gives a message for each file that is malformed, and for each
/// candidate with a missing entry or with arguments that do not fit.
std::vector<std::string> ptx_problems(const Plan& plan, const PlanFolder& folder);

}  // namespace ptxtune
