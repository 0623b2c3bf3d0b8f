#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "formats/sweep.hpp"
#include "search/search.hpp"

namespace ptxtune::search {

/// A configuration at one problem.
struct Cell {
  std::size_t problem = 0;
  Config config;
};

struct SweptSpace {
  space::Space space;
  ProblemValues problem;
  double weight = 1;
  std::vector<Config> first;  ///< Proposed before any other: those of an earlier run, and the spec's `start`.
};

/// What a search may still do.
enum class Reach {
  kExplore,
  kTable,  ///< Only measure what the table of kernels lacks.
  kFirst,  ///< Only propose SweptSpace::first.
};

/// Chooses the cells to try, for one problem or many. For one thread at a time.
class SweepSearch {
 public:
  virtual ~SweepSearch() = default;
  /// At most `room` cells that were never proposed. It may give none and yet have more once outcomes have come.
  virtual std::vector<Cell> ask(std::size_t room, Reach reach) = 0;
  /// For a cell that was proposed.
  virtual void tell(const Cell& cell, Outcome outcome) = 0;
  /// At most `count` untried cells that a model is likeliest to propose soon, best first, as of the last ask(). They
  /// are for idle compilers. It spends no evaluation and changes no proposal.
  [[nodiscard]] virtual std::vector<Cell> likely(std::size_t count) const = 0;
  /// Says that a cell which was not proposed is compiled. A model prefers it to one that is barely more promising.
  virtual void note_compiled(const Cell& cell) = 0;
  /// True when the last ask() found that there will be no more.
  [[nodiscard]] virtual bool finished() const = 0;
};

/// `options.evals` counts distinct configurations over all problems, and `options.first` is not read. A model for
/// several problems keeps `compilers` busy, and looks out for the table that `selection` asks for.
std::unique_ptr<SweepSearch> make_sweep_search(std::vector<SweptSpace> spaces, const Options& options,
                                               const Selection& selection, unsigned compilers);

}  // namespace ptxtune::search
