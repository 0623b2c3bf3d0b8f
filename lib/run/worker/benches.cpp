#include "worker/benches.hpp"

#include <algorithm>

#include "driver/device.hpp"

namespace ptxtune::worker {

bool Benches::close_oldest(std::size_t kept) {
  if (open_.size() <= kept) return false;
  open_.pop_back();
  return true;
}

Outcome Benches::run(const Job& job) {
  const auto found = std::ranges::find(open_, job.problem, &Open::problem);
  if (found != open_.begin() && !open_.empty()) open_.front().bench.suspend();
  if (found == open_.end()) {
    const Setup& setup = setups_.at(job.problem);
    // Buffers can ask for room when they need it. Code, graphs and standby workers cannot, so half stays free.
    if (!open_.empty()) open_.front().bench.offer_contents();
    while (!open_.empty() && driver::Device::free_bytes() < setup.free_bytes / 2) {
      if (!kept_.release()) close_oldest(0);
    }
    open_.emplace_front(setup, with_, kept_, [this] { return close_oldest(1); });
  } else if (found != open_.begin()) {
    open_.splice(open_.begin(), open_, found);
    found->bench.resume();
  }
  return open_.front().bench.run(job);
}

}  // namespace ptxtune::worker
