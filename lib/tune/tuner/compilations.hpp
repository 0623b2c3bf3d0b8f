#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "planner/planner.hpp"
#include "search/search.hpp"
#include "tuner/news.hpp"

namespace ptxtune::tune {

/// Has the planner build proposals, and cells that may become proposals. None is built twice.
class Compilations {
 public:
  Compilations(planner::Planner& planner, News& news) : planner_(planner), news_(news) {}

  /// Its Compiled comes as news, with this turn.
  void order(search::Cell cell, std::uint64_t turn);
  /// False when it has been ordered ahead before.
  bool order_ahead(const search::Cell& cell);
  /// Every Compiled in the news goes through here. True for a proposal's, which then has its turn.
  bool accept(Compiled& compiled);
  /// Those under way that have not been proposed.
  [[nodiscard]] std::size_t guesses() const { return guesses_; }

 private:
  struct Ahead {
    std::optional<planner::Built> built;
    std::optional<std::uint64_t> turn;  ///< Once it is proposed.
  };

  planner::Planner& planner_;
  News& news_;
  std::map<std::pair<std::size_t, Config>, Ahead> ahead_;
  std::size_t guesses_ = 0;
};

}  // namespace ptxtune::tune
