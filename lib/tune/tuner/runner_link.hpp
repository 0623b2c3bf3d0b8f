#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/channel.hpp"
#include "base/process.hpp"
#include "formats/run_options.hpp"
#include "tuner/news.hpp"

namespace ptxtune::tune {

/// The `ptxtune-runner` beside this program, fed over a channel. What it logs is logged here; all else becomes news.
class RunnerLink {
 public:
  /// Starts it on the GPU that these options name.
  RunnerLink(const RunOptions& options, News& news);
  RunnerLink(const RunnerLink&) = delete;
  RunnerLink& operator=(const RunnerLink&) = delete;
  /// Waits until its workers have left the GPU.
  ~RunnerLink();

  /// Whether it can take a job with these options.
  [[nodiscard]] bool fits(const RunOptions& options) const;
  /// Nothing until it has found the GPU.
  [[nodiscard]] std::optional<DeviceInfo> device() const;

  /// A runner that has gone shows in the news, not here.
  void send(const feed::ToRunner& message) { channel_.send(feed::encode(message)); }
  /// Asks it to write what it has and stop.
  void interrupt(int signal);
  /// Lets it end, and does not wait for that.
  void dismiss();
  /// For one that has gone without closing its job.
  feed::Closed post_mortem();

 private:
  RunnerLink(const RunOptions& options, std::pair<Fd, Fd> ends, News& news);
  void listen(News& news);

  std::uint32_t ordinal_;
  bool is_alone_;
  Channel channel_;
  Process process_;
  mutable std::mutex mutex_;
  std::optional<DeviceInfo> device_;
  std::atomic<bool> is_ending_{false};
  std::thread reader_;
};

}  // namespace ptxtune::tune
