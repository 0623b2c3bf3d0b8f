#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Makes a copy of a module's PTX whose warps fall out of step.
///
/// Two accesses race when no barrier stands between them. So it is enough to hold a warp back where such a stretch
/// begins: at the kernel's start, and after each barrier. The others then run through the whole stretch ahead of it.
/// Chance picks the warps, so both orders of each pair occur. A warp is whole at those places, and all its lanes sleep
/// alike, so code that counts on the lanes of a warp keeping step stays right.
///
/// A warp also sleeps, for longer, once it has let the dependent launch start.
namespace ptxtune::worker {

/// The copy's `__constant__` variable of this name holds a StaggerSettings. With zeros, no warp sleeps.
inline constexpr const char* kStaggerVariable = "ptxtune_stagger";

struct StaggerSettings {
  std::uint32_t odds = 0;  ///< Out of 2^32: that a warp sleeps at each place.
  std::uint32_t longest_ns = 0;
  std::uint32_t after_release_ns = 0;  ///< The sleep once the dependent launch may start.
  std::uint32_t releases_at_once = 0;  ///< The kernel_number() of one that lets it start before doing anything.
};

std::uint32_t kernel_number(std::string_view entry);

/// The kernels of a module that are launched. An empty name stands for its only one.
using Entries = std::vector<std::string>;

/// False for kernels with no shared memory, barrier or dependent launch, whose warps have nothing to keep step for.
bool may_race(std::string ptx, const Entries& entries);

/// False when this kernel surely never waits for the launch before it.
bool may_wait_for_primary(std::string ptx, std::string_view entry);

/// The other kernels are left empty, which saves assembling them. Those without a register limit of their own get
/// `registers`, if given. Throws InputError for PTX that it cannot read.
std::string staggered(std::string ptx, const Entries& entries, std::optional<std::uint32_t> registers = std::nullopt);

}  // namespace ptxtune::worker
