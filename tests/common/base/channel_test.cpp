#include "base/channel.hpp"

#include <thread>

#include "base/process.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune {
namespace {

TEST(FrameDecoder, AnySplitOfTheStreamGivesTheSameMessages) {
  test::expect_property([](const std::vector<std::string>& messages) {
    std::string stream;
    for (const std::string& message : messages) stream += FrameDecoder::encode(message);
    const auto piece = *rc::gen::inRange<std::size_t>(1, 40);
    FrameDecoder decoder;
    std::vector<std::string> received;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
      decoder.feed(std::string_view(stream).substr(at, piece));
      while (auto message = decoder.next()) received.push_back(*message);
    }
    RC_ASSERT(received == messages);
  });
}

TEST(FrameDecoder, RefusesAnAbsurdLength) {
  FrameDecoder decoder;
  decoder.feed("\xFF\xFF\xFF\xFF");
  EXPECT_THROW(decoder.next(), MachineError);
}

TEST(Channel, CarriesALargeMessageAndNoticesTheEnd) {
  auto ends = socket_pair();
  Channel near(std::move(ends.first));
  EXPECT_FALSE(near.try_receive());
  EXPECT_FALSE(near.closed());
  const std::string large(2'000'000, 'x');
  std::jthread far([&] { Channel(std::move(ends.second)).send(large); });
  EXPECT_TRUE(near.receive() == large);
  EXPECT_FALSE(near.receive());
  EXPECT_TRUE(near.closed());
  far.join();
  EXPECT_FALSE(near.send("to nobody"));
}

}  // namespace
}  // namespace ptxtune
