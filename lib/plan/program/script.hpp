#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/arch.hpp"
#include "capture/recording.hpp"

/// Chooses which of a program's launches are recorded, from whole runs of it: as written, and with each knob changed.
namespace ptxtune::program {

/// One run from start to end.
struct Survey {
  Survey(capture::Trace run, const Arch& gpu);

  capture::Trace trace;
  std::vector<std::size_t> starts;  ///< The first launch of each stretch, and then the number of launches.
  /// By stem: a digest of each launch's code, shape and parameters.
  std::map<std::string, std::multiset<std::uint64_t>> habits;

  [[nodiscard]] std::size_t stretches() const { return starts.size() - 1; }
  [[nodiscard]] const std::string& stem(std::size_t launch) const { return trace.stems[trace.launches[launch].kernel]; }
};

struct ScriptedScene {
  recording::Scene where;
  std::size_t begin = 0;  ///< The launches of the program as written.
  std::size_t end = 0;
  /// Where the sequence is there twice, the launches of the first. They meet a cold cache, and the second a warm one.
  std::size_t leading = 0;
  double leading_weight = 0;  ///< How many of the program's sequences these stand for, and how many the rest does.
  double weight = 0;

  [[nodiscard]] bool is_whole() const {
    return where.count == recording::Scene::kToTheEnd || where.count == recording::Scene::kOneRound;
  }
  [[nodiscard]] double weight_of(std::size_t launch) const { return launch < leading ? leading_weight : weight; }
  bool operator==(const ScriptedScene& other) const {
    return begin == other.begin && end == other.end && where.count == other.where.count;
  }
};

/// The stems that `other` launches in another way, or not as often.
std::set<std::string> changed_stems(const Survey& written, const Survey& other);

/// In the program's order. A sequence that repeats is taken once, with a weight. Where the others launch another
/// sequence of kernels in a stretch, the rest of that stretch is taken whole. Throws InputError for a wanted kernel
/// whose launches cannot be matched between the runs. A scene that begins at one of the `dull` launches gives way to
/// the next of its kind.
std::vector<ScriptedScene> write_script(const Survey& written, const std::vector<const Survey*>& others,
                                        const std::set<std::string>& wanted, const std::set<std::size_t>& dull);

}  // namespace ptxtune::program
