#include "supervisor/election.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "supervisor/ballot.hpp"
#include "supervisor/election_words.hpp"
#include "supervisor/panel.hpp"

namespace ptxtune::supervisor {
namespace {

using Voters = std::vector<Voter*>;

struct Group {
  Voters members;
  bool is_references = false;  ///< They agree with the present reference, whether or not that still has a vote.
  bool has_nans = false;
  std::optional<std::vector<worker::Response>> responses;
};

bool is_dissenter(const Voter* voter) { return voter->entry != nullptr && dissents(voter->entry->verdict); }
void drop_those_out(Voters& voters) {
  std::erase_if(voters, [](const Voter* voter) { return voter->is_out; });
}

class Election {
 public:
  Election(DeviceRunner& runner, CandidateTable& table, Evidence& evidence, Hazards& hazards, const Budget& budget)
      : runner_(runner),
        table_(table),
        evidence_(evidence),
        budget_(budget),
        is_hurried_(!budget.allows_racing()),
        ballot_(runner, table, hazards, is_hurried_ ? worker::Effort::kHurried : worker::Effort::kFinalist) {}

  ElectionResult hold() {
    if (!enrol()) return {};
    if (is_among_peers_) {
      split_ = sets_;
      unplaced_ = all_;
    } else {
      find_split();
      if (!split_.empty()) gather_references_group();
    }
    if (split_.empty()) {
      take_back_verdicts(all_, false);
      return {};
    }
    const Decision decision = count_votes();
    if (groups_.empty()) return {};
    const std::vector<PartyWords> words = describe_parties();
    if (!decision.elected())
      return {.doubt = Doubt{Doubt::Kind::kDisagreement, undecided_text(words, decision, difference_)}};
    install(*decision.elected());
    return {.note = groups_.size() > 1 ? std::optional(elected_text(words, decision)) : std::nullopt};
  }

 private:
  /// False when there is nothing to vote on.
  bool enrol() {
    std::vector<CandidateTable::Entry*> entries = voters_of(table_);
    if (entries.empty() || !runner_.establish_reference(entries.front()->candidate)) return false;
    const Candidate& any = entries.front()->candidate;
    sets_ = evidence_.inputs(runner_.reference() != nullptr ? *runner_.reference() : any);
    asks_all_ = evidence_.is_blank(any);
    is_among_peers_ = !runner_.has_unproven_reference();
    if (is_among_peers_) {
      sets_ = asks_all_ ? evidence_.inputs_among_peers(any) : std::vector<InputSet>{};
      std::erase_if(entries, [](const CandidateTable::Entry* entry) { return !can_win(entry->verdict); });
      if (sets_.empty()) return false;
    } else if (!table_.verdict_of(runner_.reference()->id)) {
      all_.push_back(&voters_.emplace_back(Voter{&unlisted_reference_.emplace(*runner_.reference())}));
    }
    for (CandidateTable::Entry* entry : entries) all_.push_back(&voters_.emplace_back(Voter{&entry->candidate, entry}));
    return true;
  }

  /// The dissenters, and enough of the others that a fault which follows any one value would show.
  Voters panel() {
    constexpr std::size_t kFewest = 8;
    constexpr std::size_t kMost = 32;
    constexpr double kMostMs = 100;
    if (asks_all_) return all_;
    Voters asked;
    std::vector<CandidateTable::Entry*> agreeing;
    std::map<const CandidateTable::Entry*, Voter*> by_entry;
    for (Voter* voter : all_) {
      by_entry[voter->entry] = voter;
      if (is_dissenter(voter)) asked.push_back(voter);
      if (!is_dissenter(voter) && voter->candidate->id != runner_.reference()->id) agreeing.push_back(voter->entry);
    }
    const Panel order = panel_of(std::move(agreeing), runner_.reference()->dims);
    const std::size_t wanted = is_hurried_ ? 2 : std::clamp(order.covering, kFewest, kMost);
    double ms = 0;
    for (std::size_t i = 0; i < std::min(wanted, order.members.size()); ++i) {
      const double own_ms = order.members[i]->verdict.summary.value().median_ms;
      if (i > 0 && ms + own_ms > kMostMs) continue;
      ms += own_ms;
      asked.push_back(by_entry.at(order.members[i]));
    }
    return asked;
  }

  /// Moves those that differ from `basis` out of `voters`, and returns them.
  Voters objectors(Voters& voters, worker::Basis basis) {
    Voters differing;
    Voters agreeing;
    for (Voter* voter : voters) {
      const std::optional<Verdict> objection = ballot_.objection(*voter, basis);
      if (objection && difference_.empty()) difference_ = objection->detail;
      if (!voter->is_out) (objection ? differing : agreeing).push_back(voter);
    }
    voters = std::move(agreeing);
    return differing;
  }

  /// True when this run's screening has shown that it agrees with the reference on the planned inputs.
  static bool is_known_to_agree(const Voter* voter) {
    return voter->entry == nullptr || (!voter->entry->is_resumed && can_win(voter->entry->verdict));
  }

  /// The same as objectors() on the planned inputs, without asking what is known.
  Voters planned_objectors(Voters& voters) {
    Voters known;
    std::ranges::copy_if(voters, std::back_inserter(known), is_known_to_agree);
    std::erase_if(voters, is_known_to_agree);
    Voters differing = objectors(voters, {});
    voters.insert(voters.end(), known.begin(), known.end());
    return differing;
  }

  void find_split() {
    Voters asked = panel();
    if (!planned_objectors(asked).empty()) split_.push_back(InputSet::kPlanned);
    for (const InputSet inputs : sets_) {
      if (!objectors(asked, {inputs}).empty()) split_.push_back(inputs);
    }
  }

  /// The same voters, in the order in which they were enrolled.
  [[nodiscard]] Voters in_order(const Voters& voters) const {
    const std::set<const Voter*> wanted(voters.begin(), voters.end());
    Voters ordered;
    std::ranges::copy_if(all_, std::back_inserter(ordered), [&](const Voter* voter) { return wanted.contains(voter); });
    return ordered;
  }

  void add_group(Group group, const Voters& others) {
    unplaced_ = in_order(others);
    group.members = in_order(group.members);
    if (!group.members.empty()) groups_.push_back(std::move(group));
  }

  void gather_references_group() {
    Group group{.members = all_, .is_references = true};
    drop_those_out(group.members);
    Voters others = planned_objectors(group.members);
    for (const InputSet inputs : split_) {
      if (inputs != InputSet::kPlanned)
        std::ranges::copy(objectors(group.members, {inputs}), std::back_inserter(others));
    }
    group.has_nans = !group.members.empty() && ballot_.has_nans(*group.members.front(), {});
    add_group(std::move(group), others);
  }

  /// Round `start` if that has no group yet, and else round the first that has none.
  void gather_next_group() {
    const auto start = std::ranges::find_if(unplaced_, [&](const Voter* voter) { return is_start(voter); });
    Voter* const head = start != unplaced_.end() ? *start : unplaced_.front();
    std::vector<InputSet> sets = ballot_.take_as_peer(*head, split_);
    if (!head->is_out && !is_among_peers_ && std::ranges::count(sets, InputSet::kPlanned) == 0)
      sets.insert(sets.begin(), InputSet::kPlanned);
    // On each set, what it has left behind is what the last gave.
    for (const InputSet inputs : sets) {
      if (auto objection = ballot_.objection(*head, worker::kPeerBasis.on(inputs)))
        ballot_.disqualify(*head, std::move(*objection));
    }
    std::erase(unplaced_, head);
    if (head->is_out) return;
    Group group{.members = unplaced_, .has_nans = ballot_.has_nans(*head, worker::kPeerBasis)};
    Voters others;
    for (const InputSet inputs : sets)
      std::ranges::copy(objectors(group.members, worker::kPeerBasis.on(inputs)), std::back_inserter(others));
    group.members.push_back(head);
    add_group(std::move(group), others);
  }

  [[nodiscard]] bool is_start(const Voter* voter) const { return voter->candidate->id == runner_.plan().start; }

  [[nodiscard]] std::vector<Party> parties() const {
    std::vector<Party> all;
    all.reserve(groups_.size());
    for (const Group& group : groups_) {
      all.push_back({group.members.size(),
                     std::ranges::any_of(group.members, [&](const Voter* one) { return is_start(one); }),
                     group.responses.value_or(std::vector<worker::Response>{})});
    }
    return all;
  }

  /// Gathers groups until those that are left over could not change the outcome, or there are too many.
  void gather_groups() {
    constexpr std::size_t kEnoughBesideMajority = 4;
    constexpr std::size_t kMostGroups = 32;
    while (!unplaced_.empty() && groups_.size() < kMostGroups) {
      const Decision so_far = decide(parties(), unplaced_.size());
      const bool has_majority = so_far.favourite && so_far.sign == Decision::Sign::kMajority;
      if (has_majority && groups_.size() >= kEnoughBesideMajority && !groups_[*so_far.favourite].has_nans) return;
      gather_next_group();
    }
  }

  /// Until `enough` have passed. Where one fails, its like may too, so twice as many must pass.
  bool vet(Group& group, std::size_t enough) {
    const std::size_t before = group.members.size();
    std::size_t passed = 0;
    for (Voter* voter : group.members) {
      if (passed >= enough) break;
      ballot_.vet(*voter);
      if (voter->is_out) enough = std::min(2 * enough, before);
      if (!voter->is_out) ++passed;
    }
    drop_those_out(group.members);
    return group.members.size() < before;
  }

  void disqualify_nans() {
    if (std::ranges::all_of(groups_, &Group::has_nans)) return;
    for (Group& group : groups_) {
      for (Voter* voter : group.has_nans ? std::exchange(group.members, {}) : Voters{})
        ballot_.disqualify(*voter, {.status = Status::kWrongResult,
                                    .detail = "it gives NaN from finite inputs, and other configurations do not"});
    }
  }

  /// A majority that ignores nothing drops no terms, whatever the others do.
  void look_for_dropped_terms(const Decision& so_far) {
    const auto look = [&](Group& group) {
      if (!group.responses) group.responses = ballot_.responses(*group.members.front(), split_);
    };
    if (groups_.size() < 2) return;
    if (so_far.favourite && so_far.sign != Decision::Sign::kDroppedTerms) {
      look(groups_[*so_far.favourite]);
      if (std::ranges::count(*groups_[*so_far.favourite].responses, worker::Response::kNone) == 0) return;
    }
    std::ranges::for_each(groups_, look);
  }

  Decision count_votes() {
    const std::size_t most_vetted = is_hurried_ ? 2 : 8;
    const auto drop_empty = [&] {
      for (Group& group : groups_) drop_those_out(group.members);
      std::erase_if(groups_, [](const Group& group) { return group.members.empty(); });
    };
    while (true) {
      drop_empty();
      gather_groups();
      look_for_dropped_terms(decide(parties(), unplaced_.size()));
      drop_empty();
      const Decision decision = decide(parties(), unplaced_.size());
      // Those that stand alone are left to their audits.
      if (groups_.size() + unplaced_.size() < 2) return decision;
      bool has_changed = false;
      if (decision.elected() && decision.sign == Decision::Sign::kMajority && !groups_[*decision.elected()].has_nans) {
        std::size_t rivals = unplaced_.size();
        for (const Group& group : groups_) rivals += group.members.size();
        Group& majority = groups_[*decision.elected()];
        has_changed = vet(majority, std::min(rivals - majority.members.size() + 1, most_vetted));
      } else {
        for (Group& group : groups_) has_changed |= vet(group, most_vetted);
        if (!has_changed) disqualify_nans();
        has_changed |= std::ranges::any_of(groups_, [](const Group& group) { return group.members.empty(); });
      }
      if (!has_changed) return decision;
    }
  }

  [[nodiscard]] std::vector<PartyWords> describe_parties() const {
    std::vector<PartyWords> words;
    for (const Group& group : groups_) {
      PartyWords& own = words.emplace_back();
      for (const Voter* voter : group.members) own.push_back(voter->candidate->dims);
    }
    for (const Voter* voter : unplaced_) words.push_back({voter->candidate->dims});
    return words;
  }

  /// These agree with the reference, so a dissenter among them had failed against another, or is not always the same.
  void take_back_verdicts(const Voters& agreeing, bool is_new_reference) {
    std::vector<CandidateTable::Entry*> reopened;
    for (Voter* voter : agreeing) {
      if (voter->is_out || !is_dissenter(voter)) continue;
      if (is_new_reference || voter->entry->is_resumed) {
        table_.reopen(*reopened.emplace_back(voter->entry));
      } else {
        ballot_.disqualify(*voter, voter->entry->verdict);
      }
    }
    for (CandidateTable::Entry* entry : reopened) {
      if (budget_.allows_racing() || table_.totals().best_ms == 0) runner_.measure(*entry);
    }
  }

  void install(std::size_t elected) {
    const Group& group = groups_[elected];
    Voter& head = *group.members.front();
    const bool is_new_reference = !is_among_peers_ && !group.is_references;
    if (is_new_reference) {
      if (auto failure = runner_.replace_reference(*head.candidate))
        return ballot_.disqualify(head, std::move(*failure));
      for (const Voter* voter : all_) {
        if (voter->entry != nullptr) voter->entry->verdict.audit.reset();
      }
    }
    const std::vector<InputSet> sets = is_among_peers_ ? ballot_.take_as_peer(head, split_) : split_;
    const worker::Basis basis = is_among_peers_ ? worker::kPeerBasis : worker::Basis{};
    for (Voter* voter : all_) {
      if (voter->entry == nullptr || std::ranges::count(group.members, voter) > 0) continue;
      if (is_dissenter(voter) && !is_new_reference) continue;
      for (const InputSet inputs : sets) {
        if (inputs != InputSet::kPlanned && !is_among_peers_ && !runner_.prepare(inputs, *head.candidate)) continue;
        const std::optional<Verdict> objection = ballot_.objection(*voter, basis.on(inputs));
        if (objection) table_.revoke(*voter->entry, *objection);
        if (objection) break;
      }
    }
    take_back_verdicts(group.members, is_new_reference);
  }

  DeviceRunner& runner_;
  CandidateTable& table_;
  Evidence& evidence_;
  const Budget& budget_;
  bool is_hurried_;
  Ballot ballot_;
  std::optional<Candidate> unlisted_reference_;
  std::deque<Voter> voters_;
  Voters all_;
  bool asks_all_ = false;
  bool is_among_peers_ = false;  ///< The plan's files say what is right, but only for the planned inputs.
  std::vector<InputSet> sets_;
  std::vector<InputSet> split_;  ///< Those on which any two differ.
  std::string difference_;       ///< The first that was found.
  std::vector<Group> groups_;
  Voters unplaced_;
};

}  // namespace

ElectionResult hold_election(DeviceRunner& runner, CandidateTable& table, Evidence& evidence, Hazards& hazards,
                             const Budget& budget) {
  return Election(runner, table, evidence, hazards, budget).hold();
}

}  // namespace ptxtune::supervisor
