#include "program/script.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "capture/code.hpp"
#include "input/message.hpp"

namespace ptxtune::program {
namespace {

constexpr std::size_t kMostScenes = 16;
constexpr std::size_t kLongestPeriod = 4096;
constexpr std::size_t kMostLaunches = 20'000;

std::uint64_t digest_of_shape(const recording::Shape& shape) { return hash64(message::encode(shape)); }

/// How many launches the two stretches begin with that are of the same kernels; nothing where all are.
std::optional<std::size_t> first_difference(const Survey& one, const Survey& other, std::size_t stretch) {
  const std::size_t own = one.starts[stretch + 1] - one.starts[stretch];
  const std::size_t others = other.starts[stretch + 1] - other.starts[stretch];
  for (std::size_t i = 0; i < std::min(own, others); ++i) {
    if (one.stem(one.starts[stretch] + i) != other.stem(other.starts[stretch] + i)) return i;
  }
  return own == others ? std::nullopt : std::optional(std::min(own, others));
}

/// The stretches before this one are the same work in every run. Later ones are not, as when a solver takes more steps.
std::size_t matched_stretches(const Survey& written, const std::vector<const Survey*>& others) {
  std::size_t matched = written.stretches();
  for (const Survey* other : others) {
    if (other->stretches() == written.stretches()) continue;
    std::size_t alike = 0;
    while (alike < std::min(matched, other->stretches()) && !first_difference(written, *other, alike)) ++alike;
    matched = alike;
  }
  return matched;
}

/// How many times the rest of a stretch goes round, where each round is as long and starts with the same launch.
std::size_t rounds_in(const Survey& run, std::size_t stretch, std::size_t first) {
  const std::vector<recording::Launch>& launches = run.trace.launches;
  const std::size_t begin = run.starts[stretch] + first;
  const std::size_t end = run.starts[stretch + 1];
  std::vector<std::size_t> starts;
  for (std::size_t at = begin; at < end; ++at) {
    if (launches[at].repeats(launches[begin])) starts.push_back(at - begin);
  }
  for (std::size_t round = 0; round < starts.size(); ++round) {
    if (starts[round] * starts.size() != round * (end - begin)) return 1;
  }
  return std::max<std::size_t>(starts.size(), 1);
}

/// A long sequence that every run repeats as often is a benchmark's loop, and one round stands for all.
std::size_t common_rounds(const Survey& written, const std::vector<const Survey*>& others, std::size_t stretch,
                          std::size_t begin) {
  constexpr std::size_t kLong = 256;
  const std::size_t first = begin - written.starts[stretch];
  const std::size_t rounds = written.starts[stretch + 1] - begin > kLong ? rounds_in(written, stretch, first) : 1;
  return std::ranges::all_of(others, [&](const Survey* other) { return rounds_in(*other, stretch, first) == rounds; })
             ? rounds
             : 1;
}

class ScriptWriter {
 public:
  ScriptWriter(const Survey& written, const std::set<std::size_t>& dull, std::size_t matched)
      : written_(written), dull_(dull), matched_(matched) {
    for (const recording::Launch& launch : written.trace.launches)
      looks_.push_back(mix64(launch.kernel) ^ digest_of_shape(launch.shape));
  }

  /// Launches of one shape may do other work by their parameters. That counts where these take a few values, each of
  /// which comes again, unlike a step's number.
  void tell_apart_by_parameters() {
    constexpr std::size_t kFewValues = 8;
    const auto parameters_of = [&](std::size_t launch) { return hash64(written_.trace.launches[launch].parameters); };
    std::map<std::uint64_t, std::map<std::uint64_t, std::size_t>> counts;
    for (std::size_t i = 0; i < looks_.size(); ++i) ++counts[looks_[i]][parameters_of(i)];
    std::erase_if(counts, [&](const auto& look) {
      return look.second.size() > kFewValues ||
             std::ranges::any_of(look.second, [](const auto& value) { return value.second == 1; });
    });
    for (std::size_t i = 0; i < looks_.size(); ++i) looks_[i] += counts.contains(looks_[i]) ? parameters_of(i) : 0;
  }

  void add(std::size_t begin, std::size_t end, std::size_t repeats, bool is_whole) {
    if (begin == end) return;
    const std::uint64_t stretch = written_.trace.launches[begin].stretch;
    std::uint64_t look = is_whole ? 1 : 0;
    for (std::size_t i = begin; i < end; ++i) look = mix64(look + looks_[i]);
    const auto [known, is_new] = by_look_.try_emplace(look, scenes_.size());
    if (is_new) scenes_.emplace_back();
    ScriptedScene& scene = scenes_[known->second];
    if (is_new || (dull_.contains(scene.begin) && stretch < matched_)) {
      const std::size_t leading = !is_whole && repeats > 1 && fills_cache(begin, end) ? end - begin : 0;
      const std::uint64_t count = !is_whole     ? leading + end - begin
                                  : repeats > 1 ? recording::Scene::kOneRound
                                                : recording::Scene::kToTheEnd;
      scene = {{stretch, begin - written_.starts[stretch], count},
               begin,
               leading + end,
               leading,
               0,
               scene.leading_weight + scene.weight};
    }
    const double leading = scene.leading > 0 ? 1 : 0;
    scene.leading_weight += leading;
    scene.weight += static_cast<double>(repeats) - leading;
  }

  /// A run of wanted launches. Those that repeat nothing stay together, since one may feed the next.
  void add_folded(std::size_t begin, std::size_t end) {
    std::size_t loose = begin;
    for (std::size_t at = begin; at < end;) {
      const auto [period, repeats] = longest_repeat(at, end);
      if (repeats < 2) {
        ++at;
        continue;
      }
      add(loose, at, 1, false);
      add(at, at + period, repeats, false);
      loose = at += period * repeats;
    }
    add(loose, end, 1, false);
  }

  std::vector<ScriptedScene> take() {
    std::erase_if(scenes_, [&](const ScriptedScene& scene) { return scene.where.stretch >= matched_; });
    std::ranges::sort(scenes_, {}, &ScriptedScene::begin);
    thin_out();
    return std::move(scenes_);
  }

 private:
  [[nodiscard]] std::pair<std::size_t, std::size_t> longest_repeat(std::size_t at, std::size_t end) const {
    std::pair<std::size_t, std::size_t> best{1, 1};
    for (std::size_t period = 1; period <= kLongestPeriod && at + 2 * period <= end; ++period) {
      if (best.second > 1 && period % best.first == 0 && period <= best.first * best.second) continue;
      std::size_t same = 0;
      while (at + period + same < end && looks_[at + same] == looks_[at + period + same]) ++same;
      if (const std::size_t repeats = 1 + same / period; repeats > 1 && period * repeats > best.first * best.second)
        best = {period, repeats};
    }
    return best;
  }

  /// Little memory is in the cache whatever went before.
  [[nodiscard]] bool fills_cache(std::size_t begin, std::size_t end) const {
    constexpr std::uint64_t kLittle = std::uint64_t{1} << 20U;
    for (std::size_t i = begin; i < end; ++i) {
      for (const recording::Pointer& pointer : written_.trace.launches[i].pointers) {
        if (written_.trace.memories.at(pointer.memory).bytes > kLittle) return true;
      }
    }
    return false;
  }

  [[nodiscard]] double threads_of(const ScriptedScene& scene) const {
    double threads = 0;
    for (std::size_t i = scene.begin + scene.leading; i < scene.end; ++i) {
      const recording::Shape& shape = written_.trace.launches[i].shape;
      threads += 1.0 * shape.grid[0] * shape.grid[1] * shape.grid[2] * shape.block[0] * shape.block[1] * shape.block[2];
    }
    return std::max(threads, 1.0);
  }

  /// With too many shapes, scenes of the same kernels and of about the same size make one. The bands widen until few
  /// enough are left.
  void thin_out() {
    constexpr int kWidenings = 10;
    for (int turn = 0; scenes_.size() > kMostScenes && turn < kWidenings; ++turn) {
      std::map<std::pair<std::set<std::uint32_t>, double>, std::size_t> places;
      std::vector<ScriptedScene> kept;
      for (const ScriptedScene& scene : scenes_) {
        std::set<std::uint32_t> kernels;
        for (std::size_t i = scene.begin; i < scene.end; ++i) kernels.insert(written_.trace.launches[i].kernel);
        const double size = std::floor(std::log2(threads_of(scene)) / std::ldexp(0.125, turn));
        const auto [place, is_new] = places.try_emplace({kernels, size}, kept.size());
        if (is_new) kept.push_back(scene);
        if (!is_new)
          kept[place->second].weight +=
              (scene.leading_weight + scene.weight) * threads_of(scene) / threads_of(kept[place->second]);
      }
      scenes_ = std::move(kept);
    }
  }

  const Survey& written_;
  const std::set<std::size_t>& dull_;
  std::size_t matched_;
  std::vector<std::uint64_t> looks_;  ///< By launch: its kernel and its shape.
  std::map<std::uint64_t, std::size_t> by_look_;
  std::vector<ScriptedScene> scenes_;
};

}  // namespace

Survey::Survey(capture::Trace run, const Arch& gpu) : trace(std::move(run)) {
  capture::KernelCode code(trace, gpu);
  std::vector<std::uint64_t> digests;
  digests.reserve(trace.kernels.size());
  for (std::uint32_t kernel = 0; kernel < trace.kernels.size(); ++kernel) digests.push_back(code.digest_of(kernel));
  for (std::size_t i = 0; i < trace.launches.size(); ++i) {
    const recording::Launch& launch = trace.launches[i];
    if (launch.stretch == starts.size()) starts.push_back(i);
    habits[stem(i)].insert(mix64(digests[launch.kernel] + hash64(launch.parameters)) ^ digest_of_shape(launch.shape));
  }
  starts.push_back(trace.launches.size());
}

std::set<std::string> changed_stems(const Survey& written, const Survey& other) {
  std::set<std::string> changed;
  for (const auto& [stem, habit] : written.habits) {
    if (!other.habits.contains(stem) || other.habits.at(stem) != habit) changed.insert(stem);
  }
  for (const auto& [stem, habit] : other.habits) {
    if (!written.habits.contains(stem)) changed.insert(stem);
  }
  return changed;
}

std::vector<ScriptedScene> write_script(const Survey& written, const std::vector<const Survey*>& others,
                                        const std::set<std::string>& wanted, const std::set<std::size_t>& dull) {
  const std::size_t matched = matched_stretches(written, others);
  ScriptWriter writer(written, dull, matched);
  writer.tell_apart_by_parameters();
  for (std::size_t stretch = 0; stretch < written.stretches(); ++stretch) {
    const std::size_t end = written.starts[stretch + 1];
    const auto first_from = [&](std::size_t at, bool is_wanted) {
      while (at < end && wanted.contains(written.stem(at)) != is_wanted) ++at;
      return at;
    };
    std::size_t whole_from = end;
    bool is_of_interest = first_from(written.starts[stretch], true) < end;
    for (std::size_t i = 0; stretch < matched && i < others.size(); ++i) {
      const Survey& other = *others[i];
      const std::optional<std::size_t> same = first_difference(written, other, stretch);
      if (!same) continue;
      whole_from = std::min({whole_from, written.starts[stretch] + *same, end - 1});
      for (std::size_t at = other.starts[stretch]; at < other.starts[stretch + 1]; ++at)
        is_of_interest = is_of_interest || wanted.contains(other.stem(at));
    }
    if (whole_from < end && is_of_interest) {
      const std::size_t begin = std::min(whole_from, first_from(written.starts[stretch], true));
      const std::size_t rounds = common_rounds(written, others, stretch, begin);
      writer.add(begin, begin + (end - begin) / rounds, rounds, true);
      continue;
    }
    for (std::size_t at = first_from(written.starts[stretch], true); at < end;
         at = first_from(first_from(at, false), true))
      writer.add_folded(at, first_from(at, false));
  }
  std::vector<ScriptedScene> scenes = writer.take();
  if (scenes.empty()) {
    throw InputError(
        "the program cannot be recorded: its knobs change how many copies it makes between its launches, so "
        "that its configurations have no launches that do the same work");
  }
  for (const ScriptedScene& scene : scenes) {
    if (scene.end - scene.begin <= kMostLaunches) continue;
    throw InputError(
        "the program cannot be recorded: a sequence of {} launches must be taken whole, and the limit is {}; "
        "give it arguments for a shorter run",
        scene.end - scene.begin, kMostLaunches);
  }
  return scenes;
}

}  // namespace ptxtune::program
