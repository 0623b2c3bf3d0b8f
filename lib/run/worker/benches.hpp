#pragma once

#include <cstddef>
#include <list>
#include <map>

#include "worker/bench.hpp"

namespace ptxtune::worker {

/// A Bench for each problem of a sweep. Their buffers stay on the device while they fit, so that going from one problem
/// to another costs next to nothing. The one that was used longest ago makes room first.
class Benches {
 public:
  explicit Benches(const Equipment& equipment) : with_(equipment), kept_(equipment.stream) {}

  void add(Setup setup) { setups_[setup.problem] = std::move(setup); }
  Outcome run(const Job& job);
  void clear() {
    open_.clear();
    setups_.clear();
    kept_.release();
  }

 private:
  struct Open {
    Open(const Setup& setup, const Equipment& equipment, KeptContents& kept, Memory::MakeRoom make_room)
        : problem(setup.problem), bench(setup, equipment, kept, std::move(make_room)) {}
    std::size_t problem;
    Bench bench;
  };

  /// False when no more than `kept` are open.
  bool close_oldest(std::size_t kept);

  Equipment with_;
  KeptContents kept_;
  std::map<std::size_t, Setup> setups_;
  std::list<Open> open_;  ///< The latest first.
};

}  // namespace ptxtune::worker
