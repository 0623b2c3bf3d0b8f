#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/channel.hpp"
#include "protocol/feed.hpp"

namespace ptxtune::supervisor {

/// The runner's end of protocol/feed.hpp. A thread of its own always reads, so that the two sides never both wait to
/// send.
class FeedLink {
 public:
  explicit FeedLink(int fd);
  FeedLink(const FeedLink&) = delete;
  FeedLink& operator=(const FeedLink&) = delete;
  ~FeedLink();

  /// The next message if one has arrived. A channel that closes early reads as an incomplete End.
  std::optional<feed::ToRunner> next();
  /// From any thread.
  void send(std::size_t problem, const feed::FromRunner& message);

 private:
  Channel channel_;
  std::mutex sending_;
  std::size_t sent_about_ = 0;
  std::mutex mutex_;
  std::deque<std::string> inbox_;
  bool closed_ = false;
  std::jthread reader_;
};

}  // namespace ptxtune::supervisor
