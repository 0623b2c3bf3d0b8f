#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/fd.hpp"

namespace ptxtune {

/// Splits a byte stream into messages, each a little-endian u32 length and then that many bytes.
class FrameDecoder {
 public:
  static constexpr std::size_t kMaxMessage = std::size_t{1} << 30U;

  static std::string encode(std::string_view message);
  void feed(std::string_view bytes);
  /// The next whole message, if any. Throws MachineError on a length above kMaxMessage.
  std::optional<std::string> next();

 private:
  std::string pending_;
  std::size_t start_ = 0;
};

/// Messages to and from another process over a stream socket. One thread may send while another receives.
class Channel {
 public:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  /// False when the other side has gone.
  bool send(std::string_view message);
  /// Waits for a message; empty when the other side has gone.
  std::optional<std::string> receive();
  /// A message if a whole one has arrived. Never waits: call it until empty before polling fd().
  std::optional<std::string> try_receive();
  /// True once a receive has met the end of the stream.
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  std::optional<std::string> receive_with(int flags);

  Fd socket_;
  FrameDecoder decoder_;
  bool closed_ = false;
};

}  // namespace ptxtune
