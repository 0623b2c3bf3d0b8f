#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "compile/reply.hpp"

namespace ptxtune::compile {

/// Low enough that the runner's threads never wait for a core.
inline constexpr int kNiceness = 10;

/// When to stop waiting for a compiler.
struct Patience {
  Seconds timeout{};
  const std::atomic<bool>* cancelled = nullptr;

  /// From PTXTUNE_COMPILE_TIMEOUT. Throws InputError.
  static Seconds configured_timeout();
  /// Why a compilation that began then must end now, if it must.
  [[nodiscard]] std::optional<std::string> ended(Clock::time_point began) const;
};

/// Runs a program of the toolkit. Gives its log, and kCompiled, kRejected, kDied or, if it cannot start, kBroken.
/// Unlike run_captured() it can give up, and unlike Process::wait_for() it does not wake twice a millisecond.
Reply run_tool(Command command, const Patience& patience);

/// For a compiler that ended without an answer.
Reply reply_of_death(const ExitStatus& status);

}  // namespace ptxtune::compile
