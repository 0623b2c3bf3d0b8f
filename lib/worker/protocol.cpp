#include "worker/protocol.hpp"

#include "base/text.hpp"
#include "formats/serialize.hpp"

// A message is a JSON array: the alternative's index, then its members in order.
namespace ptxtune::worker {
namespace {

constexpr std::string_view kMessageOrigin = "a worker message";

Json members(const Setup& m) { return Json::array({as_json(m.plan), m.folder, m.free_bytes}); }
Json members(const Translate& m) { return Json::array({m.path}); }
Json members(const WarmUp& m) { return Json::array({m.seconds}); }
Json members(const Job& m) {
  Json list = Json::array(
      {nullptr, m.kind, m.cutoff_ms, m.samples, m.batch, m.run_ms, m.own_workers, m.save_folder, m.basis, m.effort});
  list[0] = as_json(m.candidate);
  return list;
}
Json members(const Found& m) { return Json::array({as_json(m.device), m.visible_devices}); }
Json members(const Ready& m) { return Json::array({as_json(m.device), m.free_bytes}); }
Json members(const Translated& m) { return Json::array({m.path}); }
Json members(const Outcome& m) { return Json::array({as_json(m.verdict)}); }
Json members(const GaveUp& m) { return Json::array({m.code, m.message}); }

template <typename Message>
std::string encode_message(const Message& message) {
  Json list = std::visit([](const auto& held) { return members(held); }, message);
  list.insert(list.begin(), message.index());
  return list.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Hands out a message's members in order.
class Members {
 public:
  explicit Members(std::string_view message) : list_(parse_json(message, kMessageOrigin)) {}

  const Json& next(bool (Json::*fits)() const = &Json::is_object) {
    if (!list_.is_array() || taken_ >= list_.size() || !(list_[taken_].*fits)()) garbled();
    return list_[taken_++];
  }
  template <typename Number>
  Number up_to(Number highest) {
    const auto value = next(&Json::is_number_unsigned).get<std::uint64_t>();
    if (value > static_cast<std::uint64_t>(highest)) garbled();
    return static_cast<Number>(value);
  }
  std::uint32_t u32() { return up_to<std::uint32_t>(UINT32_MAX); }
  std::uint64_t u64() { return up_to<std::uint64_t>(UINT64_MAX); }
  double real() { return next(&Json::is_number).get<double>(); }
  std::string text() { return next(&Json::is_string).get<std::string>(); }

 private:
  [[noreturn]] void garbled() const { throw InputError("{} is garbled at member {}", kMessageOrigin, taken_); }

  Json list_;
  std::size_t taken_ = 0;
};

}  // namespace

std::string encode(const Request& request) { return encode_message(request); }

std::string encode(const Reply& reply) { return encode_message(reply); }

Request decode_request(std::string_view message) {
  Members in(message);
  switch (in.up_to(std::variant_size_v<Request> - 1)) {
    case 0:
      return Setup{plan_from_json(in.next(), kMessageOrigin), in.text(), in.u64()};
    case 1:
      return Translate{in.text()};
    case 2:
      return WarmUp{in.real()};
    default:
      Candidate candidate = candidate_from_json(in.next(), kMessageOrigin);
      return Job{in.up_to(Job::Kind::kAudit),
                 std::move(candidate),
                 in.real(),
                 in.u32(),
                 in.u32(),
                 in.real(),
                 in.u32(),
                 in.text(),
                 in.up_to(Basis::kPeer),
                 in.up_to(Effort::kLeader)};
  }
}

Reply decode_reply(std::string_view message) {
  Members in(message);
  switch (in.up_to(std::variant_size_v<Reply> - 1)) {
    case 0:
      return Found{device_from_json(in.next(), kMessageOrigin), in.u32()};
    case 1:
      return Ready{device_from_json(in.next(), kMessageOrigin), in.u64()};
    case 2:
      return Translated{in.text()};
    case 3:
      return Outcome{verdict_from_json(in.next(), kMessageOrigin)};
    default:
      return GaveUp{in.up_to(ExitCode::kMachine), in.text()};
  }
}

}  // namespace ptxtune::worker
