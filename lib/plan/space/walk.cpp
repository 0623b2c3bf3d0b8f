#include "space/walk.hpp"

#include <bit>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "expr/operators.hpp"

namespace ptxtune::space {
namespace {

/// 128 bits, so that two different branches never share one in practice.
using BranchKey = std::pair<std::uint64_t, std::uint64_t>;

struct BranchKeyHash {
  std::size_t operator()(const BranchKey& key) const { return key.first; }
};

std::uint64_t bits_of(const expr::Value& value) {
  if (value.is_whole()) return static_cast<std::uint64_t>(value.integer);
  if (value.is_fault()) return value.column;
  return value.is_number() ? std::bit_cast<std::uint64_t>(value.real) : hash64(*value.text);
}

/// The order in which one level tries its values.
class ValueOrder {
 public:
  ValueOrder(const WalkRequest& request, std::size_t dimension, std::size_t size, bool on_edge)
      : size_(size), left_(size) {
    if (on_edge) {
      start_ = (*request.after)[dimension];
      left_ -= start_;
    } else if (request.near != nullptr) {
      start_ = (*request.near)[dimension];
      outwards_ = true;
      if (request.fixed_dimension == dimension) left_ = 1;
    } else if (request.rng != nullptr) {
      start_ = request.rng->below(size);
      stride_ = 1 + request.rng->below(size - 1);
      while (std::gcd(stride_, size) != 1) ++stride_;
    }
  }

  [[nodiscard]] bool done() const { return left_ == 0; }

  std::uint32_t take() {
    --left_;
    while (outwards_) {
      const std::size_t distance = ++turn_ / 2;
      if (turn_ % 2 == 0 && distance <= start_) return static_cast<std::uint32_t>(start_ - distance);
      if (turn_ % 2 == 1 && start_ + distance < size_) return static_cast<std::uint32_t>(start_ + distance);
    }
    const auto index = static_cast<std::uint32_t>(start_);
    start_ += stride_;
    if (start_ >= size_) start_ -= size_;
    return index;
  }

 private:
  std::size_t size_;
  std::size_t left_;
  std::size_t start_ = 0;
  std::size_t stride_ = 1;
  std::size_t turn_ = 0;
  bool outwards_ = false;
};

class Walker {
 public:
  Walker(const Route& route, const WalkRequest& request)
      : route_(route), rules_(*route.rules), request_(request), cells_(rules_.initial), bounds_(rules_.domain_bounds) {
    bounds_.resize(cells_.size());
    result_.last.resize(rules_.domains.size());
  }

  WalkResult run() && {
    enter(0, nullptr, request_.after != nullptr);
    return std::move(result_);
  }

 private:
  /// Below these sizes, bounding or remembering a branch costs more than walking it.
  static constexpr double kWorthBounding = 12;
  static constexpr double kWorthRemembering = 48;
  static constexpr std::size_t kMostRemembered = std::size_t{1} << 20U;
  static constexpr std::uint64_t kStepsPerBound = 6;
  static constexpr std::uint64_t kStepsPerMemory = 30;

  [[nodiscard]] bool stopped() const { return result_.found > request_.most || result_.out_of_steps; }

  void add_found(std::uint64_t count) {
    if (__builtin_add_overflow(result_.found, count, &result_.found)) result_.found = UINT64_MAX;
  }

  /// The dimension of `depth` has just been set. `faulted` is a rule that has faulted on the way here; `on_edge` says
  /// that the way here is that of `after`.
  void enter(std::size_t depth, const Rules::Rule* faulted, bool on_edge) {
    const Route::Level& level = route_.levels[depth];
    for (const Route::Check& check : level.checks) {
      for (const std::uint32_t cell : check.cells) cells_[cell] = expr::apply(rules_.nodes[cell], cells_.data());
      steps_ += check.cells.size();
      if (!check.decides) {
        if (level.points_below >= kWorthBounding && surely_broken(*check.rule, depth)) return;
      } else if (const expr::Value& answer = cells_[check.rule->root]; !answer.is_true()) {
        if (!answer.is_fault()) return;
        if (faulted == nullptr) faulted = check.rule;
      }
    }
    if (depth + 1 == route_.levels.size()) {
      if (!on_edge) arrive(faulted);
    } else if (level.points_below >= kWorthRemembering && faulted == nullptr && !on_edge) {
      branch_remembering(depth);
    } else {
      branch(depth + 1, faulted, on_edge);
    }
  }

  void arrive(const Rules::Rule* faulted) {
    if (faulted != nullptr) rules_.fail(*faulted, cells_[faulted->root], result_.last);
    if (request_.visit != nullptr) (*request_.visit)(result_.last);
    add_found(1);
  }

  void branch(std::size_t depth, const Rules::Rule* faulted, bool on_edge) {
    const std::size_t dimension = route_.levels[depth].dimension;
    const std::vector<expr::Value>& domain = rules_.domains[dimension];
    for (ValueOrder order(request_, dimension, domain.size(), on_edge); !order.done() && !stopped(); on_edge = false) {
      if (++steps_ > request_.steps) {
        result_.out_of_steps = true;
        return;
      }
      cells_[dimension] = domain[result_.last[dimension] = order.take()];
      enter(depth, faulted, on_edge);
    }
  }

  void branch_remembering(std::size_t depth) {
    BranchKey key{depth, ~depth};
    for (const std::uint32_t cell : route_.levels[depth].carried) {
      const auto kind = static_cast<std::uint64_t>(cells_[cell].kind);
      const std::uint64_t bits = bits_of(cells_[cell]);
      key = {mix64(mix64(key.first + kind * kGolden64) + bits), mix64(key.second ^ bits) * kGolden64 + kind};
    }
    steps_ += kStepsPerMemory + route_.levels[depth].carried.size();
    if (const auto known = found_below_.find(key); known != found_below_.end()) return add_found(known->second);
    const std::uint64_t before = result_.found;
    branch(depth + 1, nullptr, false);
    // A visiting walk has to enter a branch with points in it again.
    const bool reusable = request_.visit == nullptr || result_.found == before;
    if (reusable && !stopped() && found_below_.size() < kMostRemembered) found_below_[key] = result_.found - before;
  }

  bool surely_broken(const Rules::Rule& rule, std::size_t depth) {
    const auto bounds_of = [&](std::uint32_t cell) {
      return route_.depth_of_cell[cell] > depth ? bounds_[cell] : expr::Bounds::of(cells_[cell]);
    };
    for (std::uint32_t cell = rule.begin; cell < rule.end; ++cell) {
      if (route_.depth_of_cell[cell] <= depth) continue;
      const auto [a, b, c] = rules_.nodes[cell].operands;
      const expr::Op op = rules_.nodes[cell].op;
      bounds_[cell] = expr::bound(op, bounds_of(a), bounds_of(b), op == expr::Op::kChoose ? bounds_of(c) : bounds_[c]);
      steps_ += kStepsPerBound;
    }
    return bounds_[rule.root].surely_false();
  }

  const Route& route_;
  const Rules& rules_;
  const WalkRequest& request_;
  std::vector<expr::Value> cells_;
  std::vector<expr::Bounds> bounds_;
  std::unordered_map<BranchKey, std::uint64_t, BranchKeyHash> found_below_;
  std::uint64_t steps_ = 0;
  WalkResult result_;
};

}  // namespace

WalkResult walk(const Route& route, const WalkRequest& request) { return Walker(route, request).run(); }

WalkResult find_one(const Route& route, WalkRequest request) {
  const std::function<void(const Point&)> ignore = [](const Point&) {};
  request.visit = &ignore;
  request.most = 0;
  return walk(route, request);
}

}  // namespace ptxtune::space
