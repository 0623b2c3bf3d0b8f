#include "worker/hold.hpp"

#include <chrono>
#include <cstring>

#include "base/log.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::chrono::milliseconds kLongestHold{50};
constexpr int kBreaksBeforeGivingUp = 5;

}  // namespace

Hold::Hold(driver::Stream& stream) : stream_(stream), word_(sizeof tickets_) {
  std::memset(word_.data(), 0, sizeof tickets_);
  bounder_ = std::jthread([this](const std::stop_token& stop) { bound_holds(stop); });
}

void Hold::during(const std::function<void()>& queue) {
  if (broken_in_a_row_ >= kBreaksBeforeGivingUp) return queue();
  const std::uint32_t ticket = ++tickets_;
  held_ticket_ = ticket;
  try {
    if (!stream_.hold_until(word_.device_address(), ticket)) broken_in_a_row_ = kBreaksBeforeGivingUp;
    queue();
  } catch (...) {
    release(ticket);
    throw;
  }
  if (held_ticket_.exchange(0) != ticket) {
    log::debug("a hold on the stream had to be broken");
    ++broken_in_a_row_;
  } else if (broken_in_a_row_ < kBreaksBeforeGivingUp) {
    broken_in_a_row_ = 0;
  }
  release(ticket);
}

void Hold::release(std::uint32_t ticket) {
  // The word only ever rises, whichever thread comes last.
  const std::atomic_ref word(*reinterpret_cast<std::uint32_t*>(word_.data()));
  for (std::uint32_t seen = word; seen < ticket && !word.compare_exchange_weak(seen, ticket);) {
  }
}

void Hold::bound_holds(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::uint32_t ticket = held_ticket_;
    std::this_thread::sleep_for(kLongestHold);
    if (ticket != 0 && held_ticket_.compare_exchange_strong(ticket, 0)) release(ticket);
  }
}

}  // namespace ptxtune::worker
