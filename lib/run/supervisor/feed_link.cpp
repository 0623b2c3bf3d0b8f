#include "supervisor/feed_link.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace ptxtune::supervisor {

FeedLink::FeedLink(int fd) : channel_(Fd(fd)) {
  if (::fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) throw InputError("--feed {}: that descriptor is not open", fd);
  reader_ = std::jthread([this] {
    try {
      while (auto message = channel_.receive()) {
        const std::lock_guard lock(mutex_);
        inbox_.push_back(std::move(*message));
      }
    } catch (const Error& error) {
      log::write(log::Level::kError, error.what());
    }
    const std::lock_guard lock(mutex_);
    closed_ = true;
  });
}

FeedLink::~FeedLink() { ::shutdown(channel_.fd(), SHUT_RDWR); }

void FeedLink::send(std::size_t problem, const feed::FromRunner& message) {
  const std::lock_guard lock(sending_);
  if (std::exchange(sent_about_, problem) != problem)
    channel_.send(feed::encode(feed::FromRunner(feed::About{problem})));
  channel_.send(feed::encode(message));
}

std::optional<feed::ToRunner> FeedLink::next() {
  std::unique_lock lock(mutex_);
  if (inbox_.empty()) return closed_ ? std::optional<feed::ToRunner>(feed::End{false}) : std::nullopt;
  const std::string message = std::move(inbox_.front());
  inbox_.pop_front();
  lock.unlock();
  return feed::decode_to_runner(message);
}

}  // namespace ptxtune::supervisor
