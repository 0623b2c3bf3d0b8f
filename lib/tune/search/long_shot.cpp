#include "search/long_shot.hpp"

#include <cstddef>

namespace ptxtune::search {

std::optional<space::Point> LongShotStrategy::propose(const History& history) {
  if (!history.has(shot_)) {
    hidden_ = true;
    return shot_;
  }
  pass_on(history);
  if (std::optional<space::Point> point = rest_->propose(shown_); point != shot_) return point;
  hidden_ = false;
  pass_on(history);
  return rest_->propose(shown_);
}

/// All of it each time, because an outcome may have been replaced.
void LongShotStrategy::pass_on(const History& history) {
  const auto is_shown = [&](std::size_t trial) { return !hidden_ || history[trial].point != shot_; };
  for (std::size_t trial = 0; trial < history.size(); ++trial)
    if (is_shown(trial)) shown_.open(history[trial].point);
  for (const std::size_t trial : history.finished())
    if (is_shown(trial)) shown_.finish(history[trial].point, history[trial].outcome);
  while (shown_.compiled().size() < history.compiled().size())
    shown_.note_compiled(history.compiled()[shown_.compiled().size()]);
}

}  // namespace ptxtune::search
