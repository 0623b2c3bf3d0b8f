#pragma once

#include <sys/types.h>

#include "base/error.hpp"

namespace ptxtune {

/// From now on SIGINT and SIGTERM are noted instead of ending the process, and a write past the file size limit fails
/// instead of raising a signal.
void catch_interrupts();

/// The first interrupting signal caught, or 0.
int caught_signal();

/// The exit code that belongs to caught_signal().
ExitCode interrupt_exit_code();

/// Has SIGTERM come when the thread that started this process ends, or at once if that process has gone.
void end_with_parent(pid_t parent);

}  // namespace ptxtune
