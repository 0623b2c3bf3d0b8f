#include "supervisor/evidence.hpp"

#include <algorithm>

#include "supervisor/panel.hpp"

namespace ptxtune::supervisor {

std::vector<worker::Survey> Evidence::survey(const Candidate& candidate, worker::Basis basis) {
  return runner_.run({.kind = worker::Job::Kind::kSurvey, .candidate = candidate, .basis = basis}).findings.surveys;
}

void Evidence::gather(const Candidate& candidate) {
  const Plan& plan = runner_.plan();
  if (!runner_.establish_reference(candidate) || reference_number_ == runner_.reference_number()) return;
  inputs_.clear();
  const worker::Findings found = runner_.run({.kind = worker::Job::Kind::kSurvey, .candidate = candidate}).findings;
  const std::vector<worker::Survey>& planned = found.surveys;
  // A condition on the trace can fail, whatever the outputs are.
  std::vector<bool> blank(planned.size());
  for (std::size_t i = 0; i < planned.size(); ++i) blank[i] = planned[i].telling == 0 && plan.conditions.empty();
  const auto blanks = [&] { return static_cast<std::size_t>(std::ranges::count(blank, true)); };
  const auto add = [&](InputSet inputs) {
    if (!runner_.prepare(inputs, candidate)) return;
    inputs_.push_back(inputs);
    if (blanks() == 0) return;
    const std::vector<worker::Survey> other = survey(candidate, {inputs});
    for (std::size_t i = 0; i < other.size(); ++i) blank[i] = blank[i] && other[i].telling == 0;
  };
  for (const InputSet inputs : kHarderSets) add(inputs);
  if (blanks() > 0 || found.has_constant_input) add(InputSet::kFilled);
  // One output that tells is enough: the other may be a flag of errors.
  if (blanks() > 0 && blanks() == blank.size()) add(InputSet::kStirred);
  is_blank_ = blanks() > 0 && blanks() == blank.size();
  clears_ = std::ranges::any_of(planned, [](const worker::Survey& one) { return one.cleared > 0; });
  reference_number_ = runner_.reference_number();
}

std::vector<InputSet> Evidence::inputs(const Candidate& candidate) {
  gather(candidate);
  std::vector<InputSet> own = inputs_;
  std::erase_if(own, [&](InputSet inputs) { return !runner_.vary_alike(candidate, runner_.reference(), inputs); });
  return own;
}

bool Evidence::is_blank(const Candidate& candidate) {
  gather(candidate);
  return is_blank_;
}

std::vector<InputSet> Evidence::inputs_among_peers(const Candidate& candidate) const {
  std::vector<InputSet> sets;
  if (runner_.reference() != nullptr || !inputs_.empty()) return sets;
  sets.assign(kHarderSets.begin(), kHarderSets.end());
  sets.insert(sets.end(), kLivelierSets.begin(), kLivelierSets.end());
  std::erase_if(sets, [&](InputSet inputs) { return !has_inputs(buffers_of(runner_.plan(), candidate), inputs); });
  return sets;
}

bool Evidence::shows_something(const Candidate& candidate) {
  const auto adopts = [&](InputSet inputs) { return runner_.adopt_as_peer(candidate, inputs).status == Status::kOk; };
  const auto shows = [&](InputSet inputs) {
    return adopts(inputs) && std::ranges::any_of(survey(candidate, worker::kPeerBasis.on(inputs)),
                                                 [](const worker::Survey& one) { return one.telling > 0; });
  };
  return adopts(InputSet::kPlanned) &&
         std::ranges::any_of(inputs_.empty() ? inputs_among_peers(candidate) : inputs_, shows);
}

bool Evidence::responds(const Candidate& candidate) {
  if (can_win(table_.verdict_of(candidate.id).value())) return shows_something(candidate);
  // What it gives for the planned inputs is not blank, so it takes a change of them to tell.
  if (runner_.adopt_as_peer(candidate, InputSet::kPlanned).status != Status::kOk) return false;
  const worker::Job job{.kind = worker::Job::Kind::kPerturb, .candidate = candidate, .basis = worker::kPeerBasis};
  return std::ranges::count(runner_.run(job).findings.responses, worker::Response::kChanged) > 0;
}

std::optional<Doubt> Evidence::doubt_of_blank() {
  constexpr std::size_t kMostAsked = 64;
  const std::vector<CandidateTable::Entry*> voters = voters_of(table_);
  const auto first = std::ranges::find_if(voters, [](const auto* entry) { return can_win(entry->verdict); });
  if (first == voters.end() || !is_blank((*first)->candidate)) return std::nullopt;
  if (!inputs_among_peers((*first)->candidate).empty() && shows_something((*first)->candidate)) return std::nullopt;

  std::string why = "they are all zero, NaN or as the buffers began, on every set of inputs that was tried";
  if (clears_) {
    std::vector<CandidateTable::Entry*> asked = panel_of(voters, {}).members;
    asked.resize(std::min(asked.size(), kMostAsked));
    const auto other = std::ranges::find_if(asked, [&](const auto* entry) { return responds(entry->candidate); });
    if (other == asked.end()) return std::nullopt;
    why = fmt::format("they are zeros whatever the inputs, though the output of {} depends on those",
                      config_text((*other)->candidate.dims));
  }
  return Doubt{Doubt::Kind::kBlankOutputs,
               fmt::format("the expected outputs show nothing, so a kernel that does nothing would pass: {}. Check the "
                           "launch's arguments and the reference, and give inputs on which the kernel has work to do",
                           why)};
}

}  // namespace ptxtune::supervisor
