#include "tuner/runner_link.hpp"

#include <sys/socket.h>

#include <csignal>
#include <string>
#include <variant>

#include "base/files.hpp"
#include "base/gpu_turns.hpp"
#include "base/log.hpp"

namespace ptxtune::tune {
namespace {

Command runner_command(std::uint32_t ordinal, bool is_alone, const Fd& feed_end) {
  Command command{.argv = {executable_path().parent_path() / "ptxtune-runner", "--feed", std::to_string(ordinal)},
                  .descriptors = {{feed::kFd, feed_end.get()}}};
  if (is_alone) command.argv.emplace_back("alone");
  share_gpu_turns(command);
  return command;
}

}  // namespace

RunnerLink::RunnerLink(const RunOptions& options, News& news) : RunnerLink(options, socket_pair(), news) {}

RunnerLink::RunnerLink(const RunOptions& options, std::pair<Fd, Fd> ends, News& news)
    : ordinal_(options.device),
      is_alone_(options.only.has_value()),
      channel_(std::move(ends.first)),
      process_(runner_command(ordinal_, is_alone_, ends.second)),
      reader_([this, &news] { listen(news); }) {}

RunnerLink::~RunnerLink() {
  dismiss();
  process_.wait();
  ::shutdown(channel_.fd(), SHUT_RD);
  reader_.join();
  log::debug("the runner has ended");
}

void RunnerLink::listen(News& news) {
  try {
    while (const auto bytes = channel_.receive()) {
      feed::FromRunner message = feed::decode_from_runner(*bytes);
      if (const auto* said = std::get_if<feed::Said>(&message)) {
        log::write(said->level, said->text);
        continue;
      }
      if (const auto* ready = std::get_if<feed::DeviceReady>(&message)) {
        const std::lock_guard lock(mutex_);
        device_ = ready->device;
      }
      if (const auto* closed = std::get_if<feed::Closed>(&message); closed != nullptr && closed->ends_runner())
        is_ending_ = true;
      news.put(std::move(message));
    }
  } catch (const std::exception& error) {
    log::write(log::Level::kError, error.what());
    ::shutdown(channel_.fd(), SHUT_RDWR);
  }
  is_ending_ = true;
  news.put(RunnerGone{});
}

bool RunnerLink::fits(const RunOptions& options) const {
  return !is_ending_ && options.device == ordinal_ && options.only.has_value() == is_alone_;
}

std::optional<DeviceInfo> RunnerLink::device() const {
  const std::lock_guard lock(mutex_);
  return device_;
}

void RunnerLink::interrupt(int signal) {
  is_ending_ = true;
  process_.signal(signal);
}

void RunnerLink::dismiss() { ::shutdown(channel_.fd(), SHUT_WR); }

feed::Closed RunnerLink::post_mortem() {
  const ExitStatus status = process_.wait();
  if (status.signal == SIGINT) return {ExitCode::kInterrupted};
  if (status.signal == SIGTERM) return {ExitCode::kTerminated};
  return {ExitCode::kMachine,
          fmt::format("ptxtune-runner ended with {}; run the same command again to resume", status.describe())};
}

}  // namespace ptxtune::tune
