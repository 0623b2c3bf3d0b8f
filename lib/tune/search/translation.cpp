#include "search/translation.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "input/table_lines.hpp"

namespace ptxtune::search {
namespace {

/// A value without its spelling: a number, or a word in lower case.
using Meaning = std::variant<double, std::string>;

Meaning meaning_of(const DimValue& value) {
  std::string word = lower_case(trimmed(ptxtune::to_string(value)));
  if (word == "true" || word == "false") return word == "true" ? 1.0 : 0.0;
  if (const std::optional<double> number = table_lines::parse_number(word)) return *number;
  return word;
}

struct ValueMatch {
  std::uint32_t index = 0;
  bool same = true;  ///< Or only the nearest.
};

/// Finds the value of one dimension that an earlier value stands for.
class ValueMatcher {
 public:
  explicit ValueMatcher(const Dimension& dimension) {
    for (std::uint32_t index = 0; index < dimension.values.size(); ++index) {
      known_.emplace(dimension.values[index], ValueMatch{index});
      indexes_.emplace(meaning_of(dimension.values[index]), index);
    }
  }

  std::optional<ValueMatch> match(const DimValue& value) {
    if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isnan(*real)) return std::nullopt;
    const auto [place, added] = known_.try_emplace(value);
    if (added) place->second = by_meaning(meaning_of(value));
    return place->second;
  }

 private:
  [[nodiscard]] std::optional<ValueMatch> by_meaning(const Meaning& meaning) const {
    const auto above = indexes_.lower_bound(meaning);
    if (above != indexes_.end() && above->first == meaning) return ValueMatch{above->second};
    const auto* number = std::get_if<double>(&meaning);
    if (number == nullptr) return std::nullopt;
    // Numbers sort before words.
    const double* higher = above == indexes_.end() ? nullptr : std::get_if<double>(&above->first);
    if (above == indexes_.begin())
      return higher == nullptr ? std::nullopt : std::optional(ValueMatch{above->second, false});
    const auto below = std::prev(above);
    const bool upwards = higher != nullptr && *higher - *number < *number - std::get<double>(below->first);
    return ValueMatch{upwards ? above->second : below->second, false};
  }

  std::unordered_map<DimValue, std::optional<ValueMatch>> known_;
  std::map<Meaning, std::uint32_t> indexes_;
};

constexpr std::uint32_t kUnmatched = std::numeric_limits<std::uint32_t>::max();
constexpr double kFailed = std::numeric_limits<double>::infinity();

struct MatchedResult {
  space::Point point;  ///< With kUnmatched where it has no value.
  std::size_t stand_ins = 0;
  double outcome = kFailed;
};

/// Reads the results of one earlier run.
class ResultMatcher {
 public:
  explicit ResultMatcher(const std::vector<Dimension>& dimensions)
      : dimensions_(&dimensions), values_(dimensions.begin(), dimensions.end()) {}

  MatchedResult match(const Config& config, Outcome outcome) {
    if (!std::equal(config.begin(), config.end(), names_.begin(), names_.end(),
                    [](const auto& entry, const std::string& name) { return entry.first == name; }))
      match_names(config);
    MatchedResult result{space::Point(values_.size(), kUnmatched)};
    if (outcome && *outcome >= 0) result.outcome = *outcome;
    auto target = targets_.begin();
    for (const auto& entry : config) {
      const std::optional<std::size_t> d = *target++;
      const std::optional<ValueMatch> value = d ? values_[*d].match(entry.second) : std::nullopt;
      if (!value) continue;
      result.point[*d] = value->index;
      result.stand_ins += value->same ? 0 : 1;
    }
    return result;
  }

 private:
  void match_names(const Config& config) {
    names_.clear();
    for (const auto& entry : config) names_.push_back(entry.first);
    targets_.assign(names_.size(), std::nullopt);
    for (std::size_t d = 0; d < dimensions_->size(); ++d) {
      const std::string& name = (*dimensions_)[d].name;
      const bool exact = config.contains(name);
      for (std::size_t i = 0; i < names_.size(); ++i) {
        if (exact ? names_[i] != name : targets_[i] || lower_case(names_[i]) != lower_case(name)) continue;
        targets_[i] = d;
        break;
      }
    }
  }

  const std::vector<Dimension>* dimensions_;
  std::vector<ValueMatcher> values_;
  std::vector<std::string> names_;  ///< Of the last configuration; the next nearly always has the same.
  std::vector<std::optional<std::size_t>> targets_;  ///< The dimension of each.
};

}  // namespace

Translation translate(const std::vector<Dimension>& dimensions, const Earlier& earlier) {
  Translation translation{std::vector<bool>(dimensions.size())};
  ResultMatcher matcher(dimensions);
  std::vector<MatchedResult> results;
  results.reserve(earlier.results.size());
  for (const auto& [config, outcome] : earlier.results) results.push_back(matcher.match(config, outcome));

  bool tells_apart = false;
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    translation.covers[d] = std::any_of(results.begin(), results.end(), [d](const MatchedResult& result) {
      return result.point[d] != kUnmatched && result.outcome < kFailed;
    });
    if (translation.covers[d]) {
      std::erase_if(results, [d](const MatchedResult& result) { return result.point[d] == kUnmatched; });
      tells_apart = tells_apart || dimensions[d].values.size() > 1;
    } else {
      for (MatchedResult& result : results) result.point[d] = 0;
    }
  }
  if (!tells_apart) return translation;

  std::sort(results.begin(), results.end(), [](const MatchedResult& a, const MatchedResult& b) {
    return std::tie(a.point, a.stand_ins, a.outcome) < std::tie(b.point, b.stand_ins, b.outcome);
  });
  const auto same_point = [](const MatchedResult& a, const MatchedResult& b) { return a.point == b.point; };
  results.erase(std::unique(results.begin(), results.end(), same_point), results.end());
  std::stable_sort(results.begin(), results.end(),
                   [](const MatchedResult& a, const MatchedResult& b) { return a.outcome < b.outcome; });
  const double best = results.front().outcome;
  if (best == kFailed) return translation;
  translation.points.reserve(results.size());
  for (MatchedResult& result : results)
    translation.points.push_back(
        {std::move(result.point), result.outcome == best ? 1.0F : static_cast<float>(best / result.outcome)});
  return translation;
}

}  // namespace ptxtune::search
