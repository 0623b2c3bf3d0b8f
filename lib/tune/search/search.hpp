#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/config.hpp"
#include "formats/sweep.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

enum class StrategyKind { kExhaustive, kRandom, kModel };

/// "exhaustive", "random" or "model". Throws InputError for any other word.
StrategyKind parse_strategy(std::string_view name);
std::string_view to_string(StrategyKind kind);

/// The objective's value in any one unit, or nothing for a failure of any kind. Lower is better, and values are
/// compared by their ratio, so one below 0 counts as a failure.
using Outcome = std::optional<double>;

/// What one earlier run found: at another size, on another GPU or with an older source.
struct Earlier {
  ProblemValues problem;  ///< Empty where its file does not say.
  /// Its dimensions and their values need not be the space's.
  std::vector<std::pair<Config, Outcome>> results;
};

struct Options {
  StrategyKind strategy = StrategyKind::kExhaustive;
  std::uint64_t seed = 0;
  /// The most distinct configurations to try over all problems, failed ones included.
  std::optional<std::uint64_t> evals;
  /// These guide the model, and spend no evaluation.
  std::vector<Earlier> earlier;
};

/// A configuration at one problem.
struct Cell {
  std::size_t problem = 0;
  Config config;
};

struct SweptSpace {
  space::Space space;
  ProblemValues problem;
  double weight = 1;
  /// Proposed before any other, unless they are illegal: those of an earlier run, and the spec's `start`.
  std::vector<Config> first;
};

/// What a model may still do.
enum class Reach {
  kExplore,
  kTable,  ///< Only measure what the table of kernels lacks.
  kFirst,  ///< Only propose SweptSpace::first.
};

/// Chooses the cells to try, for one problem or many. The same options and the same calls give the same proposals on
/// any machine. For one thread at a time.
class Search {
 public:
  virtual ~Search() = default;
  /// At most `room` legal cells that were never proposed. It may give none and yet have more once outcomes have come.
  /// The later it is asked the more it knows, so ask for as many as there are idle compilers.
  virtual std::vector<Cell> ask(std::size_t room, Reach reach) = 0;
  /// Once for each cell that was proposed, in any order.
  virtual void tell(const Cell& cell, Outcome outcome) = 0;
  /// At most `count` cells of untried configurations that a model is likeliest to propose soon, best first, as of the
  /// last ask(). They are for idle compilers, so a sweep names none. It spends no evaluation and changes no proposal.
  [[nodiscard]] virtual std::vector<Cell> likely(std::size_t count) const = 0;
  /// Says that a cell which was not proposed is compiled. A model prefers it to one that is barely more promising.
  virtual void note_compiled(const Cell& cell) = 0;
  /// True when the last ask() found that there will be no more.
  [[nodiscard]] virtual bool finished() const = 0;
};

/// A model that shares the GPU among problems keeps `compilers` busy, and looks out for the table that `selection` asks
/// for. Throws InputError for an exhaustive search without `evals` of more than space::kMaxListed configurations.
std::unique_ptr<Search> make_search(std::vector<SweptSpace> spaces, const Options& options,
                                    const Selection& selection = {}, unsigned compilers = 1);

}  // namespace ptxtune::search
