#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <thread>
#include <utility>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "formats/run_options.hpp"
#include "protocol/feed.hpp"

namespace ptxtune::tune {

/// The `ptxtune-runner` beside this program, fed over a channel. It is killed when this object goes away.
class RunnerLink {
 public:
  /// Called from another thread with each message, and with nothing once the runner has gone.
  using Listener = std::function<void(std::optional<feed::FromRunner>)>;

  RunnerLink(const std::filesystem::path& plan, const std::filesystem::path& verdicts, const RunOptions& options,
             Listener listener);
  RunnerLink(const RunnerLink&) = delete;
  RunnerLink& operator=(const RunnerLink&) = delete;
  ~RunnerLink();

  /// A runner that has gone shows through the listener, not here.
  void send(const feed::ToRunner& message) { channel_.send(feed::encode(message)); }
  void send(std::size_t problem, const feed::ToRunner& message) {
    if (std::exchange(about_, problem) != problem) send(feed::About{problem});
    send(message);
  }
  /// Asks it to write what it has and stop.
  void interrupt(int signal) const;
  /// Throws MachineError when it crashed.
  ExitCode wait();

 private:
  RunnerLink(Command command, std::pair<Fd, Fd> ends, Listener listener);

  Channel channel_;
  Process process_;
  std::thread reader_;
  std::size_t about_ = 0;
};

}  // namespace ptxtune::tune
