#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>

#include "recorder/address_book.hpp"

namespace ptxtune::recorder {

/// Counts stretches, and saves the memory of the scenes that were asked for. It ends the program after the last.
class Stage {
 public:
  /// Reads the request from the environment.
  Stage(TraceFile& trace, AddressBook& addresses);

  /// Gives the launch its stretch.
  void before(recording::Launch& launch, const recording::Kernel& kernel);
  void after_launch();
  /// A copy reads the one and writes the other. Either may be null, for the host's own memory.
  void before_copy(const Region* source, Region* target);
  void before_fill(Region& target, std::optional<std::uint8_t> every_byte);
  void before_free(const Region& region);
  void end_stretch();

 private:
  [[nodiscard]] bool begins_here(const recording::Kernel& kernel);
  void meet(const Region& region);
  std::vector<recording::Pointer> save(const Region& region, bool is_after);
  void end_scene();

  TraceFile& trace_;
  AddressBook& addresses_;
  bool saves_outputs_;
  std::deque<recording::Scene> scenes_;
  std::string entry_;
  std::uint64_t launches_to_pass_ = 0;  ///< Of that entry.
  std::uint64_t stretch_ = 0;
  std::uint64_t in_stretch_ = 0;
  std::optional<std::uint64_t> in_scene_;
  CUcontext context_ = nullptr;  ///< The scene's, as is the next.
  recording::Launch first_launch_;
  std::set<recording::MemoryId> met_;
};

}  // namespace ptxtune::recorder
