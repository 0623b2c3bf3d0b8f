#include "report/failure_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// The configurations that either passed or failed with one status.
using Field = std::vector<const Entry*>;

struct Tally {
  std::size_t failed = 0;
  std::size_t passed = 0;
};

/// Values of one dimension, and what became of the configurations that have them.
struct Suspect {
  std::string dimension;
  std::set<DimValue> values;
  Tally tally;

  [[nodiscard]] bool covers(const Entry& entry) const {
    return entry.dims->contains(dimension) && values.contains(entry.dims->at(dimension));
  }

  [[nodiscard]] std::string text() const {
    constexpr std::size_t kMostShown = 8;
    std::vector<std::string> shown;
    for (const DimValue& value : values) {
      if (shown.size() < kMostShown) shown.push_back(to_string(value));
    }
    if (values.size() > kMostShown) shown.push_back(fmt::format("{} more values", values.size() - kMostShown));
    return fmt::format("{}={}", dimension, joined(shown, " or "));
  }
};

template <typename Applies>
Suspect suspect_of(const Field& field, const std::string& dimension, const Applies& applies) {
  std::map<DimValue, Tally> tallies;
  for (const Entry* entry : field) {
    const auto value = entry->dims->find(dimension);
    if (value != entry->dims->end())
      ++(entry->failed() ? tallies[value->second].failed : tallies[value->second].passed);
  }
  Suspect suspect{dimension};
  for (const auto& [value, tally] : tallies) {
    if (!applies(tally)) continue;
    suspect.values.insert(value);
    suspect.tally = {suspect.tally.failed + tally.failed, suspect.tally.passed + tally.passed};
  }
  return suspect;
}

void add_patterns(std::vector<std::string>& sentences, Field field, std::string_view status,
                  const std::vector<std::string>& dimensions, const Field& failed_otherwise) {
  // They say nothing of what this status follows, but they do count among the configurations with a value.
  const auto others_with = [&](const Suspect& suspect) {
    return static_cast<std::size_t>(
        std::ranges::count_if(failed_otherwise, [&](const Entry* entry) { return suspect.covers(*entry); }));
  };
  const auto failures = [&] { return static_cast<std::size_t>(std::ranges::count_if(field, &Entry::failed)); };
  if (failures() < 2 || failures() == field.size()) return;
  // Among several dimensions, a value that was tried once says nothing about which of them is to blame.
  const std::size_t fewest = dimensions.size() == 1 ? 1 : 2;
  const auto always_fails = [&](const Tally& tally) { return tally.passed == 0 && tally.failed >= fewest; };
  const std::size_t all_failures = failures();
  while (failures() > 0) {
    Suspect best;
    for (const std::string& dimension : dimensions) {
      Suspect suspect = suspect_of(field, dimension, always_fails);
      if (suspect.tally.failed > best.tally.failed) best = std::move(suspect);
    }
    if (best.values.empty()) break;
    const bool is_first = failures() == all_failures;
    std::erase_if(field, [&](const Entry* entry) { return best.covers(*entry); });
    sentences.push_back(fmt::format(
        "Failures line up with {}: {} of {} with {} {} {}{}.", best.dimension, best.tally.failed,
        counted(best.tally.failed + others_with(best), is_first ? "configuration" : "further configuration"),
        best.text(), best.tally.failed == 1 ? "is" : "are", status,
        is_first && failures() == 0 ? ", and no other is" : ""));
  }

  // What is left may need two values together. Each of them is then in all the failures, which chance does not explain.
  constexpr double kChance = 0.02;
  for (const std::string& dimension : dimensions) {
    const Suspect suspect = suspect_of(field, dimension, [](const Tally& tally) { return tally.failed > 0; });
    const std::size_t tried = suspect.tally.failed + suspect.tally.passed;
    const double share = static_cast<double>(tried) / static_cast<double>(field.size());
    if (suspect.values.size() != 1 || std::pow(share, static_cast<double>(failures()) - 1) > kChance) continue;
    sentences.push_back(fmt::format("Failures line up with {}: {} of {} configurations with {} are {}{}.", dimension,
                                    suspect.tally.failed, tried + others_with(suspect), suspect.text(), status,
                                    failures() == all_failures ? ", and no other is" : ""));
  }
}

}  // namespace

std::vector<std::string> failure_patterns(const Standings& standings) {
  std::vector<std::string> dimensions;
  for (const Dimension& dimension : standings.dimensions) {
    if (dimension.values.size() > 1) dimensions.push_back(dimension.name);
  }
  std::set<std::string_view> statuses;
  for (const Entry& entry : standings.entries) {
    if (entry.failed()) statuses.insert(entry.status);
  }
  std::vector<std::string> sentences;
  for (const std::string_view status : statuses) {
    Field field;
    Field failed_otherwise;
    for (const Entry& entry : standings.entries) {
      if (entry.failed() && entry.status != status) failed_otherwise.push_back(&entry);
      if (entry.failed() ? entry.status == status : !entry.not_run()) field.push_back(&entry);
    }
    add_patterns(sentences, std::move(field), status, dimensions, failed_otherwise);
  }
  return sentences;
}

}  // namespace ptxtune::report
