#include "worker/launch_costs.hpp"

#include <algorithm>
#include <array>

#include "base/log.hpp"

namespace ptxtune::worker {

LaunchCosts::LaunchCosts(driver::Stream& stream, Hold& hold, Inspector& inspector) {
  constexpr int kFew = 16;
  constexpr std::size_t kSamples = 9;
  const std::array events{driver::make_event(), driver::make_event()};
  const auto median_ms = [&](const std::function<void()>& queue) {
    std::array<double, kSamples> times{};
    for (double& ms : times) {
      hold.during([&] {
        inspector.launch_empty();
        stream.record(events[0]);
        queue();
        stream.record(events[1]);
      });
      driver::wait_for(events[1], "timing empty kernels");
      ms = driver::elapsed_ms(events[0], events[1]);
    }
    std::ranges::sort(times);
    return times[kSamples / 2];
  };
  const auto empty_kernels = [&](int count) {
    return [&inspector, count] {
      for (int i = 0; i < count; ++i) inspector.launch_empty();
    };
  };
  const auto in_graph_ms = [&](int count) {
    const driver::Graph graph = stream.capture(empty_kernels(count));
    return median_ms([&] { stream.launch(graph); });
  };
  inspector.launch_empty();  // Loading it under a hold would wait for that hold.
  kernel_ms_ = std::max(0.0, (in_graph_ms(2 * kFew) - in_graph_ms(kFew)) / kFew);
  const double one_ms = median_ms(empty_kernels(1));
  first_ms_ = std::max(0.0, one_ms - kernel_ms_);
  further_ms_ = std::max(0.0, (median_ms(empty_kernels(1 + kFew)) - one_ms) / kFew - kernel_ms_);
  const driver::DeviceMemory line(128);
  const auto fill_and_launch = [&] {
    stream.fill({line.address(), line.bytes()}, 0);
    inspector.launch_empty();
  };
  fill_and_launch();
  fill_ms_ = std::max(0.0, median_ms(fill_and_launch) - one_ms);
  log::debug("an empty kernel takes {:.3g} ms; events add {:.3g} ms, and a gap {:.3g} ms", kernel_ms_, first_ms_,
             further_ms_);
}

double LaunchCosts::kernels_ms(double ms, std::size_t launches, std::size_t fills) const {
  const auto count = static_cast<double>(launches);
  return std::max(ms - first_ms_ - (count - 1) * further_ms_ - static_cast<double>(fills) * fill_ms_,
                  std::min(ms, count * kernel_ms_));
}

}  // namespace ptxtune::worker
