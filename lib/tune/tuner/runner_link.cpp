#include "tuner/runner_link.hpp"

#include <sys/socket.h>

#include <csignal>

#include "base/files.hpp"
#include "base/log.hpp"

namespace ptxtune::tune {
namespace {

constexpr int kFeedFd = 3;

Command runner_command(const fs::path& plan, const fs::path& verdicts, const RunOptions& options) {
  const fs::path program = executable_path().parent_path() / "ptxtune-runner";
  // With "./" in front, a relative path that starts with a dash is not taken for a flag.
  const auto argument = [](const fs::path& path) {
    return (path.string().starts_with('-') ? "." / path : path).string();
  };
  Command command{
      .argv = {program.string(), argument(plan), "-o", argument(verdicts), "--feed", std::to_string(kFeedFd)}};
  for (std::string& flag : runner_arguments(options)) command.argv.push_back(std::move(flag));
  return command;
}

const Command& with_feed(Command& command, const Fd& end) {
  command.descriptors[kFeedFd] = end.get();
  return command;
}

}  // namespace

RunnerLink::RunnerLink(const fs::path& plan, const fs::path& verdicts, const RunOptions& options, Listener listener)
    : RunnerLink(runner_command(plan, verdicts, options), socket_pair(), std::move(listener)) {}

RunnerLink::RunnerLink(Command command, std::pair<Fd, Fd> ends, Listener listener)
    : channel_(std::move(ends.first)), process_(with_feed(command, ends.second)) {
  reader_ = std::thread([this, tell = std::move(listener)] {
    try {
      while (const auto message = channel_.receive()) tell(feed::decode_from_runner(*message));
    } catch (const std::exception& error) {
      log::write(log::Level::kError, error.what());
      ::shutdown(channel_.fd(), SHUT_RDWR);
    }
    tell(std::nullopt);
  });
}

RunnerLink::~RunnerLink() {
  process_.signal(SIGKILL);
  ::shutdown(channel_.fd(), SHUT_RDWR);
  reader_.join();
}

void RunnerLink::interrupt(int signal) const { process_.signal(signal); }

ExitCode RunnerLink::wait() {
  const ExitStatus status = process_.wait();
  if (status.signal == SIGINT) return ExitCode::kInterrupted;
  if (status.signal == SIGTERM) return ExitCode::kTerminated;
  for (const ExitCode code : {ExitCode::kDone, ExitCode::kNo, ExitCode::kBadInput, ExitCode::kMachine,
                              ExitCode::kInterrupted, ExitCode::kTerminated}) {
    if (status.code == static_cast<int>(code)) return code;
  }
  throw MachineError("ptxtune-runner ended with {}; run the same command again to resume", status.describe());
}

}  // namespace ptxtune::tune
