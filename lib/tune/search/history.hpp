#pragma once

#include <cstddef>
#include <set>
#include <unordered_map>
#include <vector>

#include "search/search.hpp"
#include "space/point.hpp"

namespace ptxtune::search {

struct Trial {
  space::Point point;
  Outcome outcome;
};

/// Every point that was proposed or told. Trials are numbered in order of their first mention.
class History {
 public:
  [[nodiscard]] bool has(const space::Point& point) const { return numbers_.contains(point); }
  [[nodiscard]] std::size_t size() const { return trials_.size(); }
  const Trial& operator[](std::size_t number) const { return trials_[number]; }
  /// In the order that their outcomes came.
  [[nodiscard]] const std::vector<std::size_t>& finished() const { return finished_; }
  [[nodiscard]] const std::set<std::size_t>& pending() const { return pending_; }
  /// Points that were compiled ahead, tried since or not.
  [[nodiscard]] const std::vector<space::Point>& compiled() const { return compiled_; }

  void note_compiled(const space::Point& point) { compiled_.push_back(point); }
  /// Returns the trial's number, which is an old one for a known point.
  std::size_t open(const space::Point& point);
  void finish(const space::Point& point, Outcome outcome);

 private:
  std::vector<Trial> trials_;
  std::unordered_map<space::Point, std::size_t, space::PointHash> numbers_;
  std::vector<std::size_t> finished_;
  std::set<std::size_t> pending_;
  std::vector<space::Point> compiled_;
};

}  // namespace ptxtune::search
