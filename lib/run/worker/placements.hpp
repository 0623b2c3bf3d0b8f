#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "driver/lone_pages.hpp"
#include "worker/memory.hpp"

namespace ptxtune::worker {

/// Other places for the buffers, where a stray access shows. Each call moves them there until Memory::settle().
class Placements {
 public:
  Placements(const driver::Device& device, Memory& memory) : device_(device), memory_(memory) {}

  /// Puts that side of each named buffer against an unmapped page. False when there is room for none of them.
  bool against_pages(const Candidate& candidate, const std::vector<Buffer>& buffers, const std::set<std::string>& names,
                     Edge::Side side);
  /// kLeastAligned is well inside mapped memory. The others put that side against an unmapped page.
  enum class Spot { kLeastAligned, kEnd, kStart };
  /// Puts every buffer there, no less aligned than `alignment` says.
  void as_a_caller_may(const std::vector<Buffer>& buffers, const Alignments& alignment, Spot spot);
  /// Gives each buffer an allocation of exactly its size, with nothing written to it but its `init`.
  void bare(const std::vector<Buffer>& buffers);
  /// Frees them all. The buffers must have settled.
  void release();

 private:
  /// Null when there is no room.
  const driver::LonePages* pages_for(const std::string& buffer, std::size_t bytes);

  const driver::Device& device_;
  Memory& memory_;
  std::map<std::string, driver::LonePages> pages_;  ///< Kept, since every finalist needs the same.
  std::vector<driver::DeviceMemory> allocations_;
};

}  // namespace ptxtune::worker
