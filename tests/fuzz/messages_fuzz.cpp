#include "base/channel.hpp"
#include "harness.hpp"
#include "protocol/feed.hpp"
#include "protocol/worker_messages.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  const std::string_view input = fuzz::input_of(data, size);
  fuzz::accepts([&] { worker::encode(worker::decode_request(input)); });
  fuzz::accepts([&] { worker::encode(worker::decode_reply(input)); });
  fuzz::accepts([&] { feed::encode(feed::decode_to_runner(input)); });
  fuzz::accepts([&] { feed::encode(feed::decode_from_runner(input)); });

  FrameDecoder decoder;
  const std::string frame = FrameDecoder::encode(input);
  decoder.feed(frame.substr(0, size / 2));
  fuzz::require(!decoder.next(), "half a frame is no message");
  decoder.feed(frame.substr(size / 2));
  fuzz::require(decoder.next() == input, "a frame carries its message unchanged");
  try {
    for (decoder.feed(input); decoder.next();) {
    }
  } catch (const MachineError&) {
    fuzz::require(size >= sizeof(std::uint32_t), "only a whole length can be refused");
  }
  return 0;
}
