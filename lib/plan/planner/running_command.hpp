#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "base/process.hpp"
#include "base/temporary_folder.hpp"
#include "compile/tool.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::planner {

/// A compile command, with its standard input and output on one socket.
struct RunningCommand {
  RunningCommand(const spec::CommandSpec& command, std::pair<Fd, Fd> ends);

  /// The next line. Without one, `why_not` is set.
  std::string read_line(const compile::Patience& patience, std::optional<std::string>& why_not);

  TemporaryFolder scratch{"command"};
  Fd socket;
  Process process;
};

/// One for each thread of a job. They end with the job, since the next may have another command.
class RunningCommands {
 public:
  /// The calling thread's; null until it has started one.
  std::unique_ptr<RunningCommand>& own() {
    const std::lock_guard lock(mutex_);
    return by_thread_[std::this_thread::get_id()];
  }

 private:
  std::mutex mutex_;
  std::map<std::thread::id, std::unique_ptr<RunningCommand>> by_thread_;
};

}  // namespace ptxtune::planner
