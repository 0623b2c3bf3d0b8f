#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/config.hpp"
#include "space/space.hpp"

namespace ptxtune::search {

enum class StrategyKind { kExhaustive, kRandom, kModel };

/// "exhaustive", "random" or "model". Throws InputError for any other word.
StrategyKind parse_strategy(std::string_view name);
std::string_view to_string(StrategyKind kind);

/// A time in any one unit, or nothing for a failure of any kind.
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
  /// The most configurations to try, failed ones included.
  std::optional<std::uint64_t> evals;
  /// Proposed before any other, in this order: the spec's `start`. Those outside the space are passed over.
  std::vector<Config> first;
  /// These guide the model, and spend no evaluation.
  std::vector<Earlier> earlier;
};

/// Chooses the configurations to try. The same options and the same calls give the same proposals on any machine.
/// For one thread at a time.
class Search {
 public:
  /// Throws InputError for an exhaustive search without `evals` of more than space::kMaxListed configurations.
  Search(const space::Space& space, const Options& options);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search();

  /// `count` legal configurations that were never proposed or told; fewer only when `evals` or the space is used up.
  /// It never waits: earlier proposals may still be pending, and the model steers clear of them. The later it is asked
  /// the more it knows, so ask for as many as there are idle compilers.
  std::vector<Config> ask(std::size_t count);

  /// Outcomes come in any order, and a second one for a configuration replaces the first. One that was never proposed
  /// (from an earlier run) spends an evaluation and is never proposed; one outside the space is ignored.
  void tell(const Config& config, Outcome outcome);

  [[nodiscard]] std::vector<Config> likely(std::size_t count) const;
  void note_compiled(const Config& config);

  /// Configurations proposed or told so far.
  [[nodiscard]] std::uint64_t spent() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptxtune::search
