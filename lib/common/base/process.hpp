#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ptxtune {

/// How a child ended. One of the two applies, or neither where the system does not tell.
struct ExitStatus {
  int code = -1;   ///< -1 when a signal ended it.
  int signal = 0;  ///< 0 when it exited.
  [[nodiscard]] std::string describe() const;
  /// True for a signal that someone sent, unlike those of a crash.
  [[nodiscard]] bool killed_from_outside() const;
};

struct Command {
  std::vector<std::string> argv;                   ///< argv[0] is searched on PATH unless it has a slash.
  std::map<std::string, std::string> environment;  ///< Added to this process's.
  std::map<int, int> descriptors;                  ///< The child's number, then ours.
  std::filesystem::path folder;                    ///< Working folder; empty keeps ours.
  int niceness = 0;
};

/// A child in its own process group. It is killed when this object, or the thread that started it, goes away.
class Process {
 public:
  /// Throws MachineError when the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  /// Empty when the child is still there after `patience`.
  std::optional<ExitStatus> wait_for(Seconds patience);
  ExitStatus wait();
  /// True when it is stopped, or has been since the last call, as by SIGSTOP.
  [[nodiscard]] bool was_stopped() const;
  /// Gives up on a child that cannot be reaped, so that the destructor does not wait for it.
  void abandon() { status_ = ExitStatus{}; }

 private:
  pid_t pid_ = -1;
  std::optional<ExitStatus> status_;
};

/// Both ends of a stream socket, closed on exec.
std::pair<Fd, Fd> socket_pair();
/// An anonymous file in memory, closed on exec.
Fd memory_file(const char* name);
/// The path under which a descriptor of this process can be opened again.
std::filesystem::path descriptor_path(int fd);

struct Captured {
  ExitStatus status;
  std::string out;
  std::string err;
};

/// Runs the command to its end with no input, and collects what it prints.
Captured run_captured(Command command);

/// The cores that this process may use.
unsigned core_count();
/// As gettid(), which glibc 2.28 lacks.
pid_t thread_id();

}  // namespace ptxtune
