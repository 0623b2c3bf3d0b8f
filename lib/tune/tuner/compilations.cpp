#include "tuner/compilations.hpp"

#include <variant>

namespace ptxtune::tune {

void Compilations::order(search::Cell cell, std::uint64_t turn) {
  const auto known = ahead_.empty() ? ahead_.end() : ahead_.find({cell.problem, cell.config});
  if (known != ahead_.end() && !known->second.built) {
    known->second.turn = turn;
    --guesses_;
    return;
  }
  const auto tell = [&news = news_, problem = cell.problem, turn](planner::Built built) {
    news.put(Compiled{problem, turn, std::move(built)});
  };
  if (known != ahead_.end()) return tell(std::move(*known->second.built));
  planner_.submit(cell.problem, std::move(cell.config), tell);
}

bool Compilations::order_ahead(const search::Cell& cell) {
  if (!ahead_.try_emplace({cell.problem, cell.config}).second) return false;
  ++guesses_;
  planner_.submit(cell.problem, cell.config, [&news = news_, cell](planner::Built built) {
    news.put(Compiled{cell.problem, cell.config, std::move(built)});
  });
  return true;
}

bool Compilations::accept(Compiled& compiled) {
  const auto* config = std::get_if<Config>(&compiled.what);
  if (config == nullptr) return true;
  Ahead& ahead = ahead_.at({compiled.problem, *config});
  if (ahead.turn) {
    compiled.what = *ahead.turn;
    return true;
  }
  ahead.built = compiled.built;
  --guesses_;
  return false;
}

}  // namespace ptxtune::tune
