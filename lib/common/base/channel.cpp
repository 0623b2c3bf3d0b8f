#include "base/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ptxtune {

std::string FrameDecoder::encode(std::string_view message) {
  if (message.size() > kMaxMessage) throw InputError("a message of {} bytes is too long to send", message.size());
  return std::string(bytes_of(std::array{static_cast<std::uint32_t>(message.size())})).append(message);
}

void FrameDecoder::feed(std::string_view bytes) {
  pending_.erase(0, std::exchange(start_, 0));
  pending_ += bytes;
}

std::optional<std::string> FrameDecoder::next() {
  std::uint32_t length = 0;
  if (pending_.size() - start_ < sizeof length) return std::nullopt;
  std::memcpy(&length, pending_.data() + start_, sizeof length);
  if (length > kMaxMessage) throw MachineError("a child process sent a garbled message of {} bytes", length);
  if (pending_.size() - start_ - sizeof length < length) return std::nullopt;
  start_ += sizeof length + length;
  return pending_.substr(start_ - length, length);
}

bool Channel::send(std::string_view message) {
  const std::string frame = FrameDecoder::encode(message);
  for (std::size_t sent = 0; sent < frame.size();) {
    const ssize_t put = ::send(fd(), frame.data() + sent, frame.size() - sent, MSG_NOSIGNAL);
    if (put < 0 && errno != EINTR) return false;
    if (put > 0) sent += static_cast<std::size_t>(put);
  }
  return true;
}

std::optional<std::string> Channel::receive() { return receive_with(0); }

std::optional<std::string> Channel::try_receive() { return receive_with(MSG_DONTWAIT); }

std::optional<std::string> Channel::receive_with(int flags) {
  std::array<char, 65536> chunk;
  while (true) {
    if (auto message = decoder_.next(); message || closed_) return message;
    const ssize_t got = ::recv(fd(), chunk.data(), chunk.size(), flags);
    if (got > 0) {
      decoder_.feed({chunk.data(), static_cast<std::size_t>(got)});
    } else if (got < 0 && errno == EAGAIN) {
      return std::nullopt;
    } else if (got == 0 || errno != EINTR) {
      closed_ = true;
    }
  }
}

}  // namespace ptxtune
