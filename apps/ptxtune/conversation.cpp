#include "ptxtune/conversation.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <utility>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace ptxtune::app {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{20};

/// Null for a line that is no JSON. It counts as a request, whose turn it will be to say so.
Json json_in(const std::string& line) {
  try {
    return parse_json(line, "a line");
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

void emit(const Json& event) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::fputs((compact_json(event) + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void Conversation::listen(const std::stop_token& stop) {
  std::string unread;
  for (std::array<char, 16384> chunk{}; !stop.stop_requested();) {
    pollfd readable{.fd = STDIN_FILENO, .events = POLLIN};
    if (::poll(&readable, 1, kBetweenLooks.count()) <= 0) continue;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, chunk.data(), chunk.size()));
    if (count <= 0) break;
    unread.append(chunk.data(), static_cast<std::size_t>(count));
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1))
      take(unread.substr(0, end));
  }
  take(std::move(unread));
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

void Conversation::take(std::string line) {
  Json json = json_in(line);
  const std::lock_guard lock(mutex_);
  if (!json.is_object() || !json.contains("answer") || !json["answer"].is_number_integer()) {
    requests_.push_back(std::move(line));
  } else if (const auto open = answers_.find(json["answer"].get<std::uint64_t>()); open != answers_.end()) {
    json.erase("answer");
    open->second = std::move(json);
  }
  changed_.notify_all();
}

std::optional<std::string> Conversation::next_request() {
  std::unique_lock lock(mutex_);
  while (requests_.empty() && !has_ended_ && caught_signal() == 0) changed_.wait_for(lock, kBetweenLooks);
  if (requests_.empty() || caught_signal() != 0) return std::nullopt;
  std::string line = std::move(requests_.front());
  requests_.pop_front();
  return line;
}

std::optional<Json> Conversation::ask(Json question, const std::function<bool()>& gives_up) {
  std::unique_lock lock(mutex_);
  const auto open = answers_.try_emplace(++questions_).first;
  question["event"] = "question";
  question["question"] = open->first;
  lock.unlock();
  emit(question);
  lock.lock();
  while (!open->second && !has_ended_ && !gives_up()) changed_.wait_for(lock, kBetweenLooks);
  return std::move(answers_.extract(open).mapped());
}

}  // namespace ptxtune::app
