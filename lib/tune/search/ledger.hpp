#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "search/problem_grid.hpp"
#include "search/search.hpp"
#include "search/walk.hpp"

namespace ptxtune::search {

/// What a model search has tried and found. A row is a configuration, with an entry for each problem.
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
    bool spent = false;     ///< It was proposed somewhere, and so counts as an evaluation.
    bool compiled = false;  ///< It has an outcome somewhere, or was compiled ahead.
  };
  struct Place {
    std::size_t row = 0;
    std::size_t problem = 0;
    bool operator==(const Place&) const = default;
  };
  /// What concerns one problem.
  struct Column {
    PointSet spent;                 ///< The points of the rows that are.
    std::set<std::size_t> at_hand;  ///< The compiled rows that are untried here.
    std::size_t proposed = 0;
    std::vector<Place> done;          ///< In the order that their outcomes came.
    std::optional<std::size_t> best;  ///< A row; nothing until one is right.
  };

  explicit Ledger(std::vector<SweptSpace> spaces);

  [[nodiscard]] const std::vector<SweptSpace>& spaces() const { return spaces_; }
  [[nodiscard]] const ProblemGrid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const Column& column(std::size_t problem) const { return columns_[problem]; }
  const Entry& operator[](Place place) const { return rows_[place.row].at[place.problem]; }
  [[nodiscard]] bool is_untried(Place place) const { return (*this)[place].state == State::kUntried; }
  /// In the order of their proposal.
  [[nodiscard]] const std::vector<Place>& pending() const { return pending_; }
  /// In the order that their outcomes came.
  [[nodiscard]] const std::vector<Place>& done() const { return done_; }
  /// How many rows are spent.
  [[nodiscard]] std::size_t spent() const { return spent_; }
  /// True when each of them was proposed wherever it is legal.
  [[nodiscard]] bool is_filled() const;

  [[nodiscard]] std::optional<std::size_t> find(const Config& config) const;
  /// The row of a configuration, new or old.
  std::size_t add(const Config& config);
  void note_compiled(std::size_t row);
  void open(Place place);
  void finish(Place place, Outcome outcome);

  /// Of an entry that is done: its problem's best outcome so far divided by its own. A failure has 0.
  [[nodiscard]] double merit(Place place) const;
  /// These entries from best to worst, equals in their given order.
  [[nodiscard]] std::vector<Place> ranked(std::vector<Place> places) const;

 private:
  std::vector<SweptSpace> spaces_;
  ProblemGrid grid_;
  std::vector<Row> rows_;
  std::map<Config, std::size_t> numbers_;
  std::vector<Column> columns_;
  std::vector<Place> pending_;
  std::vector<Place> done_;
  std::size_t spent_ = 0;
};

}  // namespace ptxtune::search
