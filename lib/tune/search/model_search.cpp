#include "search/model_search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "search/forecast.hpp"
#include "search/table_draft.hpp"
#include "search/warm_start.hpp"

namespace ptxtune::search {
namespace {

/// An outcome that betters its problem's best by less is no gain.
constexpr double kGain = 0.01;
/// In deviations: how much less promising a point may be, and yet come first for being compiled ahead.
constexpr float kCompiledSlack = 0.3F;
/// Outcomes for each problem between two drafts of the table.
constexpr std::size_t kTableInterval = 3;

/// How the problems share the compilers and the GPU. One that is alone takes all that the caller offers.
struct Sharing {
  /// More than the compilers, since a row counts until the GPU has measured it.
  std::uint64_t most_compiling = UINT64_MAX;
  /// Compiled cells that may wait for the GPU. More would keep it no busier, and be chosen on older news.
  std::size_t most_waiting = SIZE_MAX;
  /// Outcomes without a gain, after which a problem rests.
  std::size_t patience = SIZE_MAX;
  /// The doubts from which a try is not worth making.
  float hopeless = HUGE_VALF;
  /// Outcomes without a gain, after which the points one step from a problem's best come first. A forecast from few
  /// results of its own is smooth, and passes over the narrow peaks that tile sizes make.
  std::size_t steps_after = SIZE_MAX;
};

Sharing sharing_among(std::size_t problems, std::uint64_t evals, unsigned compilers) {
  if (problems == 1) return {};
  return {.most_compiling = std::min<std::uint64_t>(compilers + compilers / 4, std::max<std::uint64_t>(evals / 4, 2)),
          .most_waiting = std::max<std::size_t>(6, compilers / 2),
          .patience = 60,
          // Where only time is limited, a compiler that finds nothing worth trying would merely be idle.
          .hopeless = evals == UINT64_MAX ? 12.0F : 6.0F,
          .steps_after = evals == UINT64_MAX ? 4U : 12U};
}

/// A step moves one dimension to its next value. Among a few dimensions it may also move two in opposite ways, which
/// keeps a product such as a tile's size as it is. Many have too many of those to try.
std::vector<space::Point> one_step_from(const space::Point& centre, const space::Space& space) {
  constexpr std::ptrdiff_t kFewDimensions = 6;
  std::vector<space::Point> near = space.neighbours(centre);
  const auto is_close = [](std::uint32_t a, std::uint32_t b) { return a <= b + 1 && b <= a + 1; };
  std::erase_if(near, [&](const space::Point& point) { return !std::ranges::equal(point, centre, is_close); });
  const std::vector<Dimension>& dimensions = space.dimensions();
  if (std::ranges::count_if(dimensions, [](const Dimension& one) { return one.values.size() > 1; }) > kFewDimensions)
    return near;
  for (std::size_t up = 0; up < centre.size(); ++up) {
    for (std::size_t down = 0; down < centre.size() && centre[up] + 1 < dimensions[up].values.size(); ++down) {
      if (down == up || centre[down] == 0) continue;
      space::Point traded = centre;
      ++traded[up];
      --traded[down];
      if (space.contains(traded)) near.push_back(std::move(traded));
    }
  }
  return near;
}

class ModelSearch final : public Search {
 public:
  ModelSearch(std::vector<SweptSpace> spaces, const Options& options, const Selection& selection, unsigned compilers)
      : ledger_(std::move(spaces)),
        selection_(selection),
        evals_(options.evals.value_or(UINT64_MAX)),
        sharing_(sharing_among(ledger_.spaces().size(), evals_, compilers)) {
    // Far apart, so that the searches of two seeds have no problem's random points in common.
    constexpr std::uint64_t kSeedStride = std::uint64_t{1} << 32;
    std::multimap<std::size_t, Place> openers;
    for (std::size_t p = 0; p < ledger_.spaces().size(); ++p) {
      const SweptSpace& own = ledger_.spaces()[p];
      const std::uint64_t seed = options.seed + p * kSeedStride;
      WarmStart warm = warm_start(own, options.earlier, ledger_.spaces().size(), seed);
      problems_.emplace_back(ledger_, p, seed, std::move(warm.prior));
      for (const Config& config : own.first) first_.push_back({ledger_.add(config), p});
      for (std::size_t i = 0; i < warm.openers.size(); ++i) openers.emplace(i, Place{ledger_.add(warm.openers[i]), p});
    }
    for (const auto& ranked : openers) openers_.push_back(ranked.second);
  }

  std::vector<Cell> ask(std::size_t room, Reach reach) override {
    std::vector<Cell> cells;
    while (cells.size() < room) {
      const std::optional<Place> place = next(reach);
      if (!place) break;
      ledger_.open(*place);
      cells.push_back({place->problem, ledger_.rows()[place->row].config});
    }
    finished_ = (room > 0 && ledger_.pending().empty()) || (!has_evals() && ledger_.is_filled());
    return cells;
  }

  void tell(const Cell& cell, Outcome outcome) override {
    const Place place{ledger_.find(cell.config).value(), cell.problem};
    const std::optional<std::size_t> before = ledger_.column(place.problem).best;
    ledger_.finish(place, outcome);
    const bool leads = ledger_.merit(place) == 1;
    const bool gains = leads && (!before || ledger_.merit({*before, place.problem}) < 1 - kGain);
    Problem& problem = problems_[place.problem];
    problem.fruitless = gains ? 0 : problem.fruitless + 1;
    problem.dry = Dry::kNo;
    // Rows may have been compiled since a problem's last look, so each gets another before the search can end.
    if (ledger_.pending().empty())
      for (Problem& other : problems_) other.dry = Dry::kNo;
    if (!leads) return;
    for (const std::size_t neighbour : ledger_.grid().neighbours(place.problem)) {
      spreading_.push_back({place, neighbour});
      problems_[neighbour].dry = Dry::kNo;
    }
  }

  [[nodiscard]] std::vector<Cell> likely(std::size_t count) const override {
    std::vector<Cell> cells;
    // Several problems keep the compilers busy with proposals.
    if (problems_.size() > 1 || !has_evals()) return cells;
    for (const space::Point& point : problems_.front().forecast.likely(count))
      cells.push_back({0, space(0).config(point)});
    return cells;
  }

  void note_compiled(const Cell& cell) override { ledger_.note_compiled(ledger_.add(cell.config)); }

  [[nodiscard]] bool finished() const override { return finished_; }

 private:
  using Place = Ledger::Place;

  /// What the last look at a problem found nothing promising among.
  enum class Dry { kNo, kCompiled, kAll };

  struct Problem {
    Problem(const Ledger& ledger, std::size_t problem, std::uint64_t seed, Prior prior)
        : forecast(ledger, problem, seed, std::move(prior)) {}
    Forecast forecast;
    std::size_t fruitless = 0;     ///< Outcomes since the last gain.
    std::ptrdiff_t attention = 0;  ///< The problem that has had least comes first.
    Dry dry = Dry::kNo;
  };

  struct Spread {
    Place from;
    std::size_t to;
  };

  /// The point with the fewest doubts among those considered, if they are below a limit.
  struct Pick {
    void consider(const space::Point& candidate, float own) {
      if (own >= doubts) return;
      doubts = own;
      point = candidate;
    }
    float doubts;
    std::optional<space::Point> point;
  };

  [[nodiscard]] const space::Space& space(std::size_t problem) const { return ledger_.spaces()[problem].space; }
  [[nodiscard]] bool has_evals() const { return ledger_.spent() < evals_; }
  [[nodiscard]] bool may_try(Place place) const {
    return ledger_.is_untried(place) && (ledger_.rows()[place.row].spent || has_evals());
  }
  [[nodiscard]] bool rests(std::size_t problem, Dry among) const {
    return problems_[problem].fruitless >= sharing_.patience || problems_[problem].dry >= among;
  }

  std::optional<Place> next_of(std::deque<Place>& queue) const {
    while (!queue.empty() && !may_try(queue.front())) queue.pop_front();
    return queue.empty() ? std::nullopt : std::optional(queue.front());
  }

  std::optional<Place> next(Reach reach) {
    if (const std::optional<Place> place = next_of(first_)) return place;
    if (reach == Reach::kFirst) return std::nullopt;
    std::set<std::size_t> compiling;
    std::size_t waiting = 0;
    for (const Place place : ledger_.pending()) {
      if (ledger_.rows()[place.row].compiled)
        ++waiting;
      else
        compiling.insert(place.row);
    }
    if (waiting >= sharing_.most_waiting) return std::nullopt;
    if (const std::optional<Place> place = next_spread()) return place;
    if (const std::optional<Place> place = next_for_table(reach == Reach::kTable)) return place;
    if (reach == Reach::kTable) return std::nullopt;
    const bool may_compile = compiling.size() < sharing_.most_compiling;
    if (const std::optional<Place> place = may_compile ? next_of(openers_) : std::nullopt) return place;
    if (const std::optional<Place> place = next_in_turn(may_compile && has_evals())) return place;
    return ledger_.pending().empty() ? next_for_table(true) : std::nullopt;
  }

  /// One that has been outdone meanwhile goes no further.
  std::optional<Place> next_spread() {
    for (; !spreading_.empty(); spreading_.pop_front()) {
      const auto [from, to] = spreading_.front();
      if (ledger_.merit(from) == 1 && ledger_.is_untried({from.row, to})) return Place{from.row, to};
    }
    return std::nullopt;
  }

  std::optional<Place> next_for_table(bool urgent) {
    if (const std::optional<Place> place = next_of(for_table_)) return place;
    const std::size_t news = ledger_.done().size() - table_made_at_;
    const bool is_due = urgent || (selection_.limits() && news >= kTableInterval * problems_.size());
    if (news == 0 || !is_due || ledger_.is_filled()) return std::nullopt;
    table_made_at_ = ledger_.done().size();
    for (Problem& problem : problems_) problem.forecast.update();
    const std::vector<Place> served = draft_table(ledger_, selection_, [&](Place place) {
      return problems_[place.problem].forecast.hopeful_merit(ledger_[place].point);
    });
    for_table_.assign(served.begin(), served.end());
    if (urgent && !next_of(for_table_)) {
      // Between two problems, a kernel is chosen by its outcomes at both.
      for (const Place place : served)
        for (const std::size_t neighbour : ledger_.grid().neighbours(place.problem))
          for_table_.push_back({place.row, neighbour});
    }
    return next_of(for_table_);
  }

  std::optional<Place> next_in_turn(bool may_compile) {
    const Dry among = may_compile ? Dry::kAll : Dry::kCompiled;
    std::vector<std::size_t> order(problems_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t p) { return problems_[p].attention; });
    for (const std::size_t p : order) {
      if (rests(p, among)) continue;
      const std::optional<space::Point> point = likeliest_winner(p, may_compile);
      if (!point) {
        problems_[p].dry = among;
        continue;
      }
      // Problems with the same best teach each other, so they share their turns.
      const std::optional<std::size_t>& best = ledger_.column(p).best;
      const auto is_peer = [&](std::size_t other) { return ledger_.column(other).best == best; };
      problems_[p].attention += best ? std::ranges::count_if(order, is_peer) : 1;
      return Place{ledger_.add(space(p).config(*point)), p};
    }
    return std::nullopt;
  }

  std::optional<space::Point> likeliest_winner(std::size_t p, bool may_compile) {
    const Ledger::Column& column = ledger_.column(p);
    std::vector<Place> at_hand;
    for (const std::size_t row : column.at_hand)
      if (may_try({row, p})) at_hand.push_back({row, p});
    if (at_hand.empty() && !may_compile) return std::nullopt;
    Forecast& forecast = problems_[p].forecast;
    if (!forecast.update()) return forecast.at_random();
    if (problems_[p].fruitless >= sharing_.steps_after) {
      if (std::optional<space::Point> step = step_from_best(p, may_compile)) return step;
    }
    // Until something is right, any try is worth making.
    Pick pick{column.best ? sharing_.hopeless : HUGE_VALF};
    if (const std::optional<space::Point> fresh = may_compile ? forecast.most_promising() : std::nullopt)
      pick.consider(*fresh, forecast.doubts(*fresh));
    for (const Place place : at_hand) {
      const float slack = ledger_.rows()[place.row].spent ? 0 : kCompiledSlack;
      pick.consider(ledger_[place].point, forecast.doubts(ledger_[place].point) - slack);
    }
    return pick.point ? pick.point : step_from_best(p, may_compile);
  }

  std::optional<space::Point> step_from_best(std::size_t p, bool may_compile) {
    const Ledger::Column& column = ledger_.column(p);
    if (!column.best) return std::nullopt;
    Pick pick{HUGE_VALF};
    for (const space::Point& step : one_step_from(ledger_[{*column.best, p}].point, space(p))) {
      const bool is_free = column.spent.contains(step)
                               ? column.at_hand.contains(ledger_.find(space(p).config(step)).value())
                               : may_compile;
      if (is_free) pick.consider(step, problems_[p].forecast.doubts(step));
    }
    return pick.point;
  }

  Ledger ledger_;
  Selection selection_;
  std::uint64_t evals_;
  Sharing sharing_;
  std::deque<Problem> problems_;
  std::deque<Place> first_;
  std::deque<Place> openers_;
  std::deque<Spread> spreading_;
  std::deque<Place> for_table_;
  std::size_t table_made_at_ = 0;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Search> make_model_search(std::vector<SweptSpace> spaces, const Options& options,
                                          const Selection& selection, unsigned compilers) {
  return std::make_unique<ModelSearch>(std::move(spaces), options, selection, compilers);
}

}  // namespace ptxtune::search
