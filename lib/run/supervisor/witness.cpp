#include "supervisor/witness.hpp"

#include <algorithm>

#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "supervisor/file_header.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr const char* kField = "checked_against";
constexpr const char* kOthers = "other configurations";
constexpr const char* kNothing = "nothing";

bool has_same_code(const Candidate& one, const Candidate& other) {
  return std::ranges::equal(one.launches, other.launches, [](const Launch& a, const Launch& b) {
    return a.ptx == b.ptx && a.cubin == b.cubin && a.entry == b.entry;
  });
}

bool has_witness(const Verdict& verdict, const char* witness) {
  return verdict.trace.contains(kField) && verdict.trace.at(kField) == witness;
}

bool is_borne_out(const Verdict& verdict) { return can_win(verdict) && verdict.checked; }

}  // namespace

void name_witness(Verdict& verdict, const Candidate& candidate, const Candidate* stand_in) {
  if (stand_in != nullptr && has_same_code(candidate, *stand_in)) verdict.checked = false;
  if (verdict.trace.is_null() || (verdict.checked && stand_in == nullptr)) return;
  verdict.trace[kField] = verdict.checked ? kOthers : kNothing;
}

void corroborate(CandidateTable& table) {
  if (std::ranges::none_of(table.entries(), is_borne_out, &CandidateTable::Entry::verdict)) return;
  for (CandidateTable::Entry& entry : table.entries()) {
    if (entry.verdict.status != Status::kOk || !has_witness(entry.verdict, kNothing)) continue;
    entry.verdict.checked = true;
    entry.verdict.trace[kField] = kOthers;
  }
}

void describe_witnesses(Verdicts& verdicts, const std::optional<std::string>& stand_in) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(verdicts.candidates, holds); };
  if (any([](const Verdict& one) { return is_borne_out(one) && !has_witness(one, kOthers); }) || !any(can_win)) return;
  const bool are_checked = any(is_borne_out);
  if (stand_in || are_checked) name_stand_in_reference(verdicts, stand_in);
  verdicts.check = are_checked ? "agreement among differently compiled configurations, as the reference could not run"
                               : "nothing: the only outputs to compare with came from the same code";
}

std::string plain_failure_text(const Verdict& failure) {
  return fmt::format("the reference {} ended with {}, so configurations could only be compared with each other",
                     config_text(failure.dims), name_of(failure.status));
}

}  // namespace ptxtune::supervisor
