#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "planner/builder.hpp"
#include "protocol/feed.hpp"
#include "tuner/inbox.hpp"

namespace ptxtune::tune {

/// What the planner made of a cell.
struct Compiled {
  std::size_t problem = 0;
  /// Its place among the problem's proposals; or, for one that was compiled ahead, its configuration.
  std::variant<std::uint64_t, Config> what;
  planner::Built built;
};

struct RunnerGone {};

/// What other threads tell a job.
using News = Inbox<std::variant<Compiled, feed::FromRunner, RunnerGone>>;

}  // namespace ptxtune::tune
