#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <condition_variable>
#include "base/channel.hpp"
#include "base/clock.hpp"
#include "protocol/feed.hpp"

namespace ptxtune::supervisor {

/// The runner's end of protocol/feed.hpp. A thread of its own always reads, so that the two sides never both wait to
/// send.
class FeedLink {
 public:
  FeedLink();
  FeedLink(const FeedLink&) = delete;
  FeedLink& operator=(const FeedLink&) = delete;
  ~FeedLink();

  /// The next message, if one has arrived or does so within `patience`.
  std::optional<feed::ToRunner> next(Seconds patience = {});
  /// True when next() will never give another.
  [[nodiscard]] bool is_spent();
  /// From any thread.
  void send(const feed::FromRunner& message);

 private:
  Channel channel_;
  std::mutex sending_;
  std::condition_variable arrived_;
  std::mutex mutex_;
  std::deque<std::string> inbox_;
  bool closed_ = false;
  std::jthread reader_;
};

}  // namespace ptxtune::supervisor
