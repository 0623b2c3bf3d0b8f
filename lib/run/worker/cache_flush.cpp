#include "worker/cache_flush.hpp"

#include <algorithm>

namespace ptxtune::worker {

CacheFlush::CacheFlush(driver::Stream& stream, Inspector& inspector, const driver::Device& device, CacheMode mode)
    : stream_(stream), inspector_(inspector) {
  if (mode == CacheMode::kWarm) return;
  memory_ = driver::DeviceMemory(2 * std::size_t{std::max(device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE), 1U)});
  queue(Flush::kWrite);
}

void CacheFlush::queue(Flush how) {
  const driver::Span all{memory_.address(), memory_.bytes()};
  if (how == Flush::kRead && all.bytes > 0) return inspector_.read_through(all);
  stream_.fill(all, 0);
}

}  // namespace ptxtune::worker
