#include "search/sweep_model.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "formats/kernel_table.hpp"
#include "search/guide.hpp"
#include "search/sweep_forecast.hpp"

namespace ptxtune::search {
namespace {

/// Compiled cells that may wait for the GPU. More would keep it no busier, and be chosen on older news.
constexpr std::size_t kFewestAhead = 6;
/// A problem is left alone after `kPatience` outcomes that did not better its time by `kGain`.
constexpr double kGain = 0.01;
constexpr std::size_t kPatience = 60;
/// Standard deviations between a forecast and a win, from which a try is not worth making.
constexpr float kHopeless = 5;
constexpr std::size_t kFavouritesEach = 3;
/// Outcomes for each problem between two drafts of the table.
constexpr std::size_t kTableInterval = 3;
/// A look at a problem takes the neighbours of this many of its best, and this many random points.
constexpr std::size_t kLeadersOfAProblem = 3;
constexpr int kRandomPoints = 96;

std::vector<space::Point> one_step_from(const space::Point& centre, const space::Space& space) {
  std::vector<space::Point> near = space.neighbours(centre);
  const auto is_close = [](std::uint32_t a, std::uint32_t b) { return a <= b + 1 && b <= a + 1; };
  std::erase_if(near, [&](const space::Point& point) { return !std::ranges::equal(point, centre, is_close); });
  return near;
}

class SweepModel final : public SweepSearch {
 public:
  SweepModel(std::vector<SweptSpace> spaces, const Options& options, const Selection& selection, unsigned compilers)
      : ledger_(std::move(spaces)),
        selection_(selection),
        evals_(options.evals.value_or(UINT64_MAX)),
        most_compiling_(std::min<std::uint64_t>(compilers + compilers / 4, std::max<std::uint64_t>(evals_ / 4, 2))),
        ahead_(std::max<std::size_t>(kFewestAhead, compilers / 2)),
        rng_(options.seed) {
    for (std::size_t p = 0; p < ledger_.spaces().size(); ++p) {
      problems_.emplace_back(ledger_, p);
      for (const Config& config : ledger_.spaces()[p].first) {
        if (const std::optional<Place> place = admit({p, config})) first_.push_back(*place);
      }
    }
    for (std::size_t p = 0; p < problems_.size(); ++p) seed_from(options.earlier, p);
  }

  std::vector<Cell> ask(std::size_t room, Reach reach) override {
    std::vector<Cell> cells;
    while (cells.size() < room) {
      const std::optional<Place> place = next(reach);
      if (!place) break;
      ledger_.open(*place);
      pending_.push_back(*place);
      cells.push_back({place->problem, ledger_.rows()[place->row].config});
    }
    finished_ = room > 0 && pending_.empty();
    return cells;
  }

  void tell(const Cell& cell, Outcome outcome) override {
    const Place place{ledger_.find(cell.config).value(), cell.problem};
    std::erase_if(pending_, [&](Place other) { return other.row == place.row && other.problem == place.problem; });
    const double before = ledger_.best_time(place.problem);
    ledger_.finish(place, outcome);
    Problem& problem = problems_[place.problem];
    problem.fruitless = ledger_.best_time(place.problem) < before * (1 - kGain) ? 0 : problem.fruitless + 1;
    problem.dry = Dry::kNo;
    // Rows may have been compiled since a problem's last look, so each gets another before the search can end.
    if (pending_.empty())
      for (Problem& other : problems_) other.dry = Dry::kNo;
    if (ledger_.speed(place) == 1) problem.leader = place.row;
    if (ledger_.speed(place) < 1) return;
    for (const std::size_t neighbour : ledger_.grid().neighbours(place.problem)) {
      spreading_.push_back({place, neighbour});
      problems_[neighbour].dry = Dry::kNo;
    }
  }

  /// Its own pace keeps the compilers busy.
  [[nodiscard]] std::vector<Cell> likely(std::size_t /*count*/) const override { return {}; }
  void note_compiled(const Cell& /*cell*/) override {}

  [[nodiscard]] bool finished() const override { return finished_; }

 private:
  using Place = Ledger::Place;
  using State = Ledger::State;

  /// What the last look at a problem found nothing promising among.
  enum class Dry { kNo, kCompiled, kAll };

  struct Problem {
    Problem(const Ledger& ledger, std::size_t problem) : forecast(ledger, problem) {}
    Forecast forecast;
    std::vector<float> hopeful_speeds;  ///< By row, as of the last look.
    std::size_t fruitless = 0;          ///< Outcomes since the last gain.
    std::optional<std::size_t> leader;  ///< The row of its best.
    std::ptrdiff_t attention = 0;       ///< The problem that has had least comes first.
    Dry dry = Dry::kNo;
  };

  struct Spread {
    Place from;
    std::size_t to;
  };

  /// Nothing for a cell that is illegal, or would be one configuration too many.
  std::optional<Place> admit(const Cell& cell) {
    if (!ledger_.spaces()[cell.problem].space.locate(cell.config)) return std::nullopt;
    if (!ledger_.find(cell.config) && ledger_.rows().size() >= evals_) return std::nullopt;
    return Place{ledger_.add(cell.config), cell.problem};
  }

  void seed_from(const std::vector<Earlier>& earlier, std::size_t problem) {
    const SweptSpace& own = ledger_.spaces()[problem];
    const std::vector<Earlier> same = runs_at(own.problem, earlier);
    std::size_t rank = 0;
    for (Config& config : best_first(own.space, same.empty() ? earlier : same, kFavouritesEach))
      favourites_.emplace(rank++, Cell{problem, std::move(config)});
  }

  [[nodiscard]] bool is_untried(Place place) const { return ledger_[place].state == State::kUntried; }

  std::optional<Place> next_of(std::deque<Place>& queue) const {
    while (!queue.empty() && !is_untried(queue.front())) queue.pop_front();
    return queue.empty() ? std::nullopt : std::optional(queue.front());
  }

  std::optional<Place> next(Reach reach) {
    if (const std::optional<Place> place = next_of(first_)) return place;
    if (reach == Reach::kFirst) return std::nullopt;
    std::set<std::size_t> compiling;
    std::size_t waiting = 0;
    for (const Place place : pending_) {
      if (ledger_.rows()[place.row].compiled)
        ++waiting;
      else
        compiling.insert(place.row);
    }
    if (waiting >= ahead_) return std::nullopt;
    if (const std::optional<Place> place = next_spread()) return place;
    if (const std::optional<Place> place = next_for_table(reach == Reach::kTable)) return place;
    if (reach == Reach::kTable) return std::nullopt;
    const bool may_compile = compiling.size() < most_compiling_ && ledger_.rows().size() < evals_;
    if (const std::optional<Place> place = may_compile ? next_favourite() : std::nullopt) return place;
    std::vector<std::size_t> order(problems_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t p) { return problems_[p].attention; });
    for (const std::size_t p : order) {
      const std::optional<Place> place = explore(p, may_compile);
      if (!place) continue;
      // Problems with the same leader teach each other, so they share their turns.
      const auto peers = std::ranges::count(problems_, problems_[p].leader, &Problem::leader);
      problems_[p].attention += problems_[p].leader ? peers : 1;
      return place;
    }
    return pending_.empty() ? next_for_table(true) : std::nullopt;
  }

  std::optional<Place> next_favourite() {
    while (!favourites_.empty()) {
      const std::optional<Place> place = admit(favourites_.extract(favourites_.begin()).mapped());
      if (place && is_untried(*place)) return place;
    }
    return std::nullopt;
  }

  /// One that has been outdone meanwhile goes no further.
  std::optional<Place> next_spread() {
    for (; !spreading_.empty(); spreading_.pop_front()) {
      const auto [from, to] = spreading_.front();
      if (ledger_.speed(from) == 1 && is_untried({from.row, to})) return Place{from.row, to};
    }
    return std::nullopt;
  }

  std::optional<Place> next_for_table(bool urgent) {
    if (const std::optional<Place> place = next_of(for_table_)) return place;
    const std::size_t news = ledger_.done().size() - table_made_at_;
    const std::size_t interval = kTableInterval * problems_.size();
    if (news == 0 || (!urgent && (news < interval || !selection_.limits()))) return std::nullopt;
    if (urgent) {
      for (std::size_t p = 0; p < problems_.size(); ++p) look_at(p, {});
    }
    table_made_at_ = ledger_.done().size();
    plan_table(urgent);
    return next_of(for_table_);
  }

  [[nodiscard]] double hopeful_loss(Place place) const {
    const std::vector<float>& hopeful = problems_[place.problem].hopeful_speeds;
    const State state = ledger_[place].state;
    const bool foreseen = state != State::kIllegal && place.row < hopeful.size();
    const double speed = state == State::kDone ? ledger_.speed(place)
                         : foreseen            ? std::min(hopeful[place.row], 0.995F)
                                               : 0;
    return speed > 0 ? 1 / speed - 1 : stats::kCannotServe;
  }

  void plan_table(bool with_neighbours) {
    stats::Losses losses;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < ledger_.rows().size(); ++row) {
      std::vector<double> own(problems_.size());
      for (std::size_t p = 0; p < own.size(); ++p) own[p] = hopeful_loss({row, p});
      if (!ledger_.rows()[row].compiled || std::ranges::min(own) == stats::kCannotServe) continue;
      losses.push_back(std::move(own));
      rows.push_back(row);
    }
    if (rows.empty()) return;
    std::vector<double> weights;
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      weights.push_back(ledger_.spaces()[p].weight);
      // Where nothing is right yet, a forecast says nothing.
      if (std::isinf(ledger_.best_time(p)))
        for (std::vector<double>& own : losses) own[p] = stats::kCannotServe;
    }
    const std::vector<std::size_t> members = select_rows(losses, weights, selection_);
    if (members.empty()) return;
    std::vector<Place> served;
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      const std::size_t member = std::ranges::min(members, {}, [&](std::size_t i) { return losses[i][p]; });
      if (losses[member][p] != stats::kCannotServe) served.push_back({rows[member], p});
    }
    for_table_.assign(served.begin(), served.end());
    if (!with_neighbours || next_of(for_table_)) return;
    // Between two problems, a kernel is chosen by its times at both.
    for (const Place place : served)
      for (const std::size_t neighbour : ledger_.grid().neighbours(place.problem))
        for_table_.push_back({place.row, neighbour});
  }

  /// Points that no row has: neighbours of the problem's best, and some at random.
  std::vector<space::Point> new_points(std::size_t problem) {
    const space::Space& space = ledger_.spaces()[problem].space;
    std::vector<Place> leaders;
    std::ranges::copy_if(ledger_.done(), std::back_inserter(leaders),
                         [&](Place place) { return place.problem == problem; });
    std::ranges::stable_sort(leaders, std::greater(), [&](Place place) { return ledger_.speed(place); });
    leaders.resize(std::min(leaders.size(), kLeadersOfAProblem));
    std::vector<space::Point> points;
    points.reserve(kRandomPoints);
    for (int i = 0; i < kRandomPoints; ++i) points.push_back(space.sample(rng_));
    for (const Place leader : leaders)
      std::ranges::move(space.neighbours(ledger_[leader].point), std::back_inserter(points));
    std::unordered_set<space::Point, space::PointHash> seen;
    std::erase_if(points,
                  [&](const space::Point& point) { return ledger_.has(problem, point) || !seen.insert(point).second; });
    return points;
  }

  /// The likeliest winner among the compiled rows and the `fresh` points; null when none has a chance.
  const space::Point* look_at(std::size_t p, const std::vector<space::Point>& fresh) {
    std::vector<std::size_t> rows;
    std::vector<const space::Point*> points;
    for (std::size_t row = 0; row < ledger_.rows().size(); ++row) {
      const State state = ledger_[{row, p}].state;
      if (!ledger_.rows()[row].compiled || (state != State::kUntried && state != State::kPending)) continue;
      rows.push_back(row);
      points.push_back(&ledger_[{row, p}].point);
    }
    for (const space::Point& point : fresh) points.push_back(&point);
    if (points.empty()) return nullptr;
    const std::vector<Forecast::Prospect> prospects = problems_[p].forecast.of(points, pending_);
    problems_[p].hopeful_speeds.assign(ledger_.rows().size(), 0);
    const space::Point* best = nullptr;
    // Until something is right, any try is worth making.
    float fewest = std::isinf(ledger_.best_time(p)) ? HUGE_VALF : kHopeless;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool is_row = i < rows.size();
      if (is_row) problems_[p].hopeful_speeds[rows[i]] = prospects[i].hopeful_speed;
      const float doubts = prospects[i].doubts_to_win;
      if ((is_row && !is_untried({rows[i], p})) || doubts >= fewest) continue;
      fewest = doubts;
      best = points[i];
    }
    return best;
  }

  /// The likeliest winner among the untried points that are one step from the problem's best. A forecast is smooth,
  /// and alone it passes over the narrow peaks that tile sizes make.
  std::optional<Place> step_from_leader(std::size_t p, bool may_compile) {
    Problem& problem = problems_[p];
    if (!problem.leader) return std::nullopt;
    const space::Space& space = ledger_.spaces()[p].space;
    std::vector<space::Point> steps = one_step_from(ledger_[{*problem.leader, p}].point, space);
    std::erase_if(steps, [&](const space::Point& point) {
      const std::optional<std::size_t> row = ledger_.find(space.config(point));
      return row ? !ledger_.rows()[*row].compiled || !is_untried({*row, p}) : !may_compile;
    });
    if (steps.empty()) return std::nullopt;
    std::vector<const space::Point*> points;
    points.reserve(steps.size());
    for (const space::Point& point : steps) points.push_back(&point);
    const std::vector<Forecast::Prospect> prospects = problem.forecast.of(points, pending_);
    const auto best = std::ranges::min_element(prospects, {}, &Forecast::Prospect::doubts_to_win);
    if (best->doubts_to_win >= kHopeless) return std::nullopt;
    return Place{ledger_.add(space.config(steps[best - prospects.begin()])), p};
  }

  std::optional<Place> explore(std::size_t p, bool may_compile) {
    Problem& problem = problems_[p];
    const Dry among = may_compile ? Dry::kAll : Dry::kCompiled;
    if (problem.fruitless >= kPatience || problem.dry >= among) return std::nullopt;
    if (const std::optional<Place> place = step_from_leader(p, may_compile)) return place;
    const std::vector<space::Point> fresh = may_compile ? new_points(p) : std::vector<space::Point>{};
    if (const space::Point* best = look_at(p, fresh))
      return Place{ledger_.add(ledger_.spaces()[p].space.config(*best)), p};
    problem.dry = among;
    return std::nullopt;
  }

  Ledger ledger_;
  Selection selection_;
  std::uint64_t evals_;
  std::uint64_t most_compiling_;  ///< More than the compilers, since a row counts until the GPU has measured it.
  std::size_t ahead_;
  space::Rng rng_;
  std::deque<Problem> problems_;
  std::deque<Place> first_;
  std::multimap<std::size_t, Cell> favourites_;  ///< By their rank at their problem.
  std::deque<Spread> spreading_;
  std::deque<Place> for_table_;
  std::vector<Place> pending_;
  std::size_t table_made_at_ = 0;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<SweepSearch> make_sweep_model(std::vector<SweptSpace> spaces, const Options& options,
                                              const Selection& selection, unsigned compilers) {
  return std::make_unique<SweepModel>(std::move(spaces), options, selection, compilers);
}

}  // namespace ptxtune::search
