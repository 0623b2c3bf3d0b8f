#include "supervisor/other_devices.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace ptxtune::supervisor {

OtherDevices::OtherDevices(std::uint32_t devices, Shared shared) : shared_(std::move(shared)), running_(devices - 1) {
  for (std::uint32_t ordinal = 1; ordinal < devices; ++ordinal) {
    threads_.emplace_back([this, ordinal](const std::stop_token& stop) {
      try {
        work(ordinal, stop);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      --running_;
    });
  }
}

void OtherDevices::work(std::uint32_t ordinal, const std::stop_token& stop) {
  const auto tick = [&] {
    if (stop.stop_requested()) throw Stopped{};
  };
  WorkerPool pool({.ordinal = ordinal,
                   .cubin_folder = shared_.cubin_folder,
                   .tick = tick,
                   .idle_processes = shared_.idle_processes},
                  shared_.assembly_queue);
  DeviceInfo device;
  try {
    device = pool.found().device;
    if (device.name != shared_.first_device.name) {
      return leave_out(ordinal, fmt::format("it is a {}, and times on different models cannot be ranked together; "
                                            "measure it with --device {}",
                                            device.name, ordinal));
    }
    pool.ready();
  } catch (const Error& error) {
    return leave_out(ordinal, error.what());
  }
  std::deque<DeviceRunner> runners;
  for (const Assignment& assignment : shared_.assignments) runners.emplace_back(pool, assignment, device.uuid);
  work_through_queues(runners, pool, shared_.budget);
}

void OtherDevices::leave_out(std::uint32_t ordinal, const std::string& why) {
  const std::lock_guard lock(mutex_);
  notes_.push_back(fmt::format("GPU {} is left out: {}", ordinal, why));
}

std::vector<std::string> OtherDevices::collect() {
  if (failure_) std::rethrow_exception(failure_);
  std::sort(notes_.begin(), notes_.end());
  return notes_;
}

}  // namespace ptxtune::supervisor
