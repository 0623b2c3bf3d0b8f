#include "supervisor/feed_link.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace ptxtune::supervisor {

FeedLink::FeedLink() : channel_(Fd(feed::kFd)) {
  if (::fcntl(feed::kFd, F_SETFD, FD_CLOEXEC) != 0) throw InputError("--feed is for ptxtune's own use");
  reader_ = std::jthread([this] {
    try {
      while (auto message = channel_.receive()) {
        const std::lock_guard lock(mutex_);
        inbox_.push_back(std::move(*message));
        arrived_.notify_one();
      }
    } catch (const Error& error) {
      log::write(log::Level::kError, error.what());
    }
    const std::lock_guard lock(mutex_);
    closed_ = true;
    arrived_.notify_one();
  });
}

FeedLink::~FeedLink() { ::shutdown(channel_.fd(), SHUT_RDWR); }

void FeedLink::send(const feed::FromRunner& message) {
  const std::lock_guard lock(sending_);
  channel_.send(feed::encode(message));
}

bool FeedLink::is_spent() {
  const std::lock_guard lock(mutex_);
  return closed_ && inbox_.empty();
}

std::optional<feed::ToRunner> FeedLink::next(Seconds patience) {
  std::unique_lock lock(mutex_);
  if (patience > Seconds{}) arrived_.wait_for(lock, patience, [&] { return closed_ || !inbox_.empty(); });
  if (inbox_.empty()) return std::nullopt;
  const std::string message = std::move(inbox_.front());
  inbox_.pop_front();
  lock.unlock();
  return feed::decode_to_runner(message);
}

}  // namespace ptxtune::supervisor
