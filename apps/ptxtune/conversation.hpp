#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "input/json.hpp"

namespace ptxtune::app {

/// Writes one line to the caller of `serve`. Any thread may.
void emit(const Json& event);

/// The lines that the caller of `serve` sends: requests, which wait their turn, and answers to questions.
class Conversation {
 public:
  /// Nothing at the end of the input, or after a signal.
  std::optional<std::string> next_request();
  /// As planner::Caller.
  std::optional<Json> ask(Json question, const std::function<bool()>& gives_up);

 private:
  void listen(const std::stop_token& stop);
  void take(std::string line);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> requests_;
  std::map<std::uint64_t, std::optional<Json>> answers_;  ///< By the questions that are open.
  std::uint64_t questions_ = 0;
  bool has_ended_ = false;
  std::jthread listener_{[this](const std::stop_token& stop) { listen(stop); }};
};

}  // namespace ptxtune::app
