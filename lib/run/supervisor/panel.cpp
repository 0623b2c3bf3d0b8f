#include "supervisor/panel.hpp"

#include <algorithm>
#include <set>

namespace ptxtune::supervisor {

std::vector<CandidateTable::Entry*> voters_of(CandidateTable& table) {
  std::vector<CandidateTable::Entry*> voters;
  for (CandidateTable::Entry& entry : table.entries()) {
    if (can_win(entry.verdict) || dissents(entry.verdict)) voters.push_back(&entry);
  }
  return voters;
}

Panel panel_of(std::vector<CandidateTable::Entry*> entries, const Config& known) {
  std::ranges::stable_sort(entries, {}, [](const CandidateTable::Entry* entry) {
    return entry->verdict.summary ? entry->verdict.summary->median_ms : 0;
  });
  std::set<std::pair<std::string, DimValue>> seen(known.begin(), known.end());
  Panel panel;
  std::vector<CandidateTable::Entry*> rest;
  for (CandidateTable::Entry* entry : entries) {
    const std::size_t before = seen.size();
    seen.insert(entry->candidate.dims.begin(), entry->candidate.dims.end());
    (seen.size() > before ? panel.members : rest).push_back(entry);
  }
  panel.covering = panel.members.size();
  panel.members.insert(panel.members.end(), rest.begin(), rest.end());
  return panel;
}

}  // namespace ptxtune::supervisor
