#include "stats/cover.hpp"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <optional>
#include <unordered_set>
#include <utility>

namespace ptxtune::stats {
namespace {

using Problems = std::bitset<kMostCovered>;
using Kernels = std::vector<std::size_t>;

/// By problem, the lowest loss among these kernels.
std::vector<double> served_by(const Losses& losses, const Kernels& kernels) {
  std::vector<double> least(losses.front().size(), kCannotServe);
  for (const std::size_t kernel : kernels)
    for (std::size_t p = 0; p < least.size(); ++p) least[p] = std::min(least[p], losses[kernel][p]);
  return least;
}

/// Set cover by branch and bound, where a kernel covers the problems that it serves within a limit.
class CoverSearch {
 public:
  CoverSearch(const Losses& losses, double limit) {
    std::vector<Offer> all;
    std::unordered_set<Problems> seen;
    for (std::size_t kernel = 0; kernel < losses.size(); ++kernel) {
      Problems served;
      for (std::size_t p = 0; p < losses[kernel].size(); ++p) {
        if (losses[kernel][p] == kCannotServe) continue;
        wanted_.set(p);
        served[p] = losses[kernel][p] <= limit;
      }
      if (served.any() && seen.insert(served).second) all.push_back({kernel, served, served.count()});
    }
    std::ranges::stable_sort(all, std::greater<>(), &Offer::count);
    for (const Offer& offer : all) {
      const auto includes_it = [&](const Offer& wider) { return (offer.served & ~wider.served).none(); };
      if (std::ranges::none_of(offers_, includes_it)) offers_.push_back(offer);
    }
  }

  std::optional<Kernels> with_at_most(std::size_t most) {
    constexpr std::size_t kMostSteps = 2'000'000;
    steps_left_ = kMostSteps;
    Kernels taken;
    return extend(taken, wanted_, most) ? std::optional(taken) : std::nullopt;
  }

  Kernels fewest() {
    Kernels best = with_at_most(kMostCovered).value_or(Kernels{});
    while (!best.empty()) {
      const std::optional<Kernels> fewer = with_at_most(best.size() - 1);
      if (!fewer) break;
      best = *fewer;
    }
    return best;
  }

 private:
  struct Offer {
    std::size_t kernel = 0;
    Problems served;
    std::size_t count = 0;
  };

  /// Some kernel must serve the first open problem; those that serve most others too are tried first.
  bool extend(Kernels& taken, const Problems& open, std::size_t room) {
    if (open.none()) return true;
    steps_left_ -= std::min(steps_left_, offers_.size());
    std::size_t first = 0;
    while (!open[first]) ++first;
    std::vector<Offer> choices;
    std::size_t widest = 0;
    for (const Offer& offer : offers_) {
      const std::size_t count = (offer.served & open).count();
      widest = std::max(widest, count);
      if (offer.served[first]) choices.push_back({offer.kernel, offer.served, count});
    }
    if (widest * room < open.count()) return false;
    std::ranges::stable_sort(choices, std::greater<>(), &Offer::count);
    for (const Offer& choice : choices) {
      taken.push_back(choice.kernel);
      if (extend(taken, open & ~choice.served, room - 1)) return true;
      taken.pop_back();
      if (steps_left_ == 0) break;
    }
    return false;
  }

  Problems wanted_;
  std::vector<Offer> offers_;
  std::size_t steps_left_ = 0;
};

/// Lowers the total loss while no loss passes `limit`: swaps kernels, and adds those that pay while there is room.
Kernels polished(const Losses& losses, Kernels kernels, std::size_t most, double limit) {
  constexpr double kWorthAKernel = 0.005;
  const std::vector<double> at_first = served_by(losses, kernels);
  const auto total_with = [&](const std::vector<double>& others, std::size_t kernel) {
    double total = 0;
    for (std::size_t p = 0; p < others.size(); ++p) {
      if (at_first[p] == kCannotServe) continue;
      const double loss = std::min(others[p], losses[kernel][p]);
      if (loss > limit) return kCannotServe;
      total += loss;
    }
    return total;
  };
  for (bool changed = !kernels.empty(); std::exchange(changed, false);) {
    for (std::size_t place = 0; place < std::min(kernels.size() + 1, most); ++place) {
      const bool adds = place == kernels.size();
      Kernels trial = kernels;
      if (!adds) trial.erase(trial.begin() + static_cast<std::ptrdiff_t>(place));
      const std::vector<double> others = served_by(losses, trial);
      double least = adds ? total_with(others, kernels.front()) - kWorthAKernel : total_with(others, kernels[place]);
      for (std::size_t kernel = 0; kernel < losses.size(); ++kernel) {
        const double total = total_with(others, kernel);
        if (total >= least) continue;
        least = total;
        kernels.resize(std::max(kernels.size(), place + 1));
        kernels[place] = kernel;
        changed = true;
      }
    }
  }
  return kernels;
}

}  // namespace

std::vector<std::size_t> best_cover(const Losses& losses, std::size_t most) {
  std::vector<double> limits;
  for (const std::vector<double>& row : losses)
    std::ranges::copy_if(row, std::back_inserter(limits), [](double loss) { return loss != kCannotServe; });
  if (limits.empty()) return {};
  std::ranges::sort(limits);
  std::size_t high = limits.size() - 1;
  Kernels best = CoverSearch(losses, limits[high]).fewest();
  most = std::max(most, best.size());
  for (std::size_t low = 0; low < high;) {
    const std::size_t middle = std::midpoint(low, high);
    if (std::optional<Kernels> found = CoverSearch(losses, limits[middle]).with_at_most(most)) {
      best = std::move(*found);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return polished(losses, std::move(best), most, limits[high]);
}

std::vector<std::size_t> smallest_cover(const Losses& losses, double limit) {
  if (losses.empty()) return {};
  const Kernels fewest = CoverSearch(losses, limit).fewest();
  return polished(losses, fewest, fewest.size(), limit);
}

}  // namespace ptxtune::stats
