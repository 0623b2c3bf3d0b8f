#pragma once

#include <cstdint>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/process.hpp"

/// The user's programs, which a tuner runs, and the tuner's runner take turns on the GPU. Any number of programs go
/// together, and so do the runner's GPUs. Each side lets in those of the other that wait, so neither starves.
///
/// The turns are locks on a file in memory, so the system ends those of a process that dies.
namespace ptxtune {

/// While one exists, this process's runner neither checks nor times. Several may exist at once, on any threads.
class ProgramTurn {
 public:
  /// Waits until the runner has finished what it is measuring.
  ProgramTurn();
  ProgramTurn(const ProgramTurn&) = delete;
  ProgramTurn& operator=(const ProgramTurn&) = delete;
  ~ProgramTurn();

 private:
  Fd place_;
};

/// Has the runner that this command starts take turns with this process's programs.
void share_gpu_turns(Command& runner);

/// The runner's side, for one GPU. In a runner that nobody shares turns with, it is always granted.
class MeasuringTurn {
 public:
  MeasuringTurn();

  /// True when a job may start now. Else it keeps its place, so ask again soon. A turn goes on from job to job: while
  /// programs wait, for about as long as it had to wait itself.
  bool ask();
  /// For when there is nothing to measure.
  void give_up();
  /// True once after programs have had the GPU.
  bool follows_programs();

 private:
  enum class Stage { kOut, kAwaitingPrograms, kMeasuring };

  Fd place_;
  Stage stage_ = Stage::kOut;
  Clock::time_point asked_;
  Clock::time_point yields_;
  std::uint64_t programs_seen_ = 0;  ///< The file holds how many have had a turn.
};

}  // namespace ptxtune
