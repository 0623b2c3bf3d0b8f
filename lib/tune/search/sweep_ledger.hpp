#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "search/sweep_grid.hpp"
#include "search/sweep_search.hpp"

namespace ptxtune::search {

/// What a sweep's search has tried and found. A row is a configuration that some problem has proposed.
class Ledger {
 public:
  enum class State { kIllegal, kUntried, kPending, kDone };
  struct Entry {
    State state = State::kIllegal;
    space::Point point;  ///< In that problem's space.
    Outcome outcome;
  };
  struct Row {
    Config config;
    std::vector<Entry> at;  ///< By problem.
    bool compiled = false;  ///< It has an outcome somewhere.
  };
  struct Place {
    std::size_t row = 0;
    std::size_t problem = 0;
  };

  explicit Ledger(std::vector<SweptSpace> spaces);

  [[nodiscard]] const std::vector<SweptSpace>& spaces() const { return spaces_; }
  [[nodiscard]] const ProblemGrid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  const Entry& operator[](Place place) const { return rows_[place.row].at[place.problem]; }
  /// In the order that their outcomes came.
  [[nodiscard]] const std::vector<Place>& done() const { return done_; }

  [[nodiscard]] std::optional<std::size_t> find(const Config& config) const;
  [[nodiscard]] bool has(std::size_t problem, const space::Point& point) const {
    return points_[problem].contains(point);
  }
  std::size_t add(const Config& config);
  void open(Place place) { rows_[place.row].at[place.problem].state = State::kPending; }
  void finish(Place place, Outcome outcome);

  /// Infinite until one is right.
  [[nodiscard]] double best_time(std::size_t problem) const { return best_times_[problem]; }
  /// Of an entry that is done, as a share of its problem's best so far. A failure has 0.
  [[nodiscard]] double speed(Place place) const;

 private:
  std::vector<SweptSpace> spaces_;
  ProblemGrid grid_;
  std::vector<Row> rows_;
  std::map<Config, std::size_t> numbers_;
  std::vector<std::unordered_set<space::Point, space::PointHash>> points_;  ///< Of the rows, by problem.
  std::vector<Place> done_;
  std::vector<double> best_times_;
};

}  // namespace ptxtune::search
