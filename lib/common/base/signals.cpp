#include "base/signals.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace ptxtune {
namespace {

std::atomic<int> first_signal{0};

void note_signal(int number) {
  int none = 0;
  first_signal.compare_exchange_strong(none, number);
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

void end_with_parent(pid_t parent) {
  std::signal(SIGTERM, SIG_DFL);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) std::raise(SIGTERM);
}

int caught_signal() { return first_signal; }

ExitCode interrupt_exit_code() { return first_signal == SIGINT ? ExitCode::kInterrupted : ExitCode::kTerminated; }

}  // namespace ptxtune
