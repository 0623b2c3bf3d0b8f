#include "formats/serialize.hpp"
#include "input/message.hpp"
#include "protocol/feed.hpp"
#include "protocol/worker_messages.hpp"

namespace ptxtune {
namespace message {

template <>
constexpr auto kReader<Config> = config_from_json;
template <>
constexpr auto kReader<Plan> = plan_from_json;
template <>
constexpr auto kReader<Candidate> = candidate_from_json;
template <>
constexpr auto kReader<Excluded> = excluded_from_json;
template <>
constexpr auto kReader<DeviceInfo> = device_from_json;
template <>
constexpr auto kReader<SearchInfo> = search_from_json;
template <>
constexpr auto kReader<Answer> = answer_from_json;
template <>
constexpr auto kReader<Verdict> = verdict_from_json;

}  // namespace message

std::string worker::encode(const Request& request) { return message::encode(request); }
std::string worker::encode(const Reply& reply) { return message::encode(reply); }
worker::Request worker::decode_request(std::string_view bytes) { return message::decode<Request>(bytes); }
worker::Reply worker::decode_reply(std::string_view bytes) { return message::decode<Reply>(bytes); }

std::string feed::encode(const ToRunner& sent) { return message::encode(sent); }
std::string feed::encode(const FromRunner& sent) { return message::encode(sent); }
feed::ToRunner feed::decode_to_runner(std::string_view bytes) { return message::decode<ToRunner>(bytes); }
feed::FromRunner feed::decode_from_runner(std::string_view bytes) { return message::decode<FromRunner>(bytes); }

}  // namespace ptxtune
