#include "worker/cache_flush.hpp"

#include <algorithm>

namespace ptxtune::worker {

CacheFlush::CacheFlush(driver::Stream& stream, Inspector& inspector, const driver::Device& device, CacheMode mode)
    : stream_(stream),
      inspector_(inspector),
      cache_bytes_(std::max(device.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE), 1U)) {
  if (mode == CacheMode::kWarm) return;
  memory_ = driver::DeviceMemory(2 * cache_bytes_);
  queue(Flush::kWrite);
}

void CacheFlush::queue(Flush how) {
  const driver::Span all{memory_.address(), memory_.bytes()};
  if (how == Flush::kRead && all.bytes > 0) return inspector_.read_through(all);
  stream_.fill(all, 0);
}

void CacheFlush::queue_warming(const std::vector<driver::Span>& spans) {
  constexpr std::uint64_t kSector = 32;
  std::uint64_t bytes = 0;
  for (const driver::Span& span : spans) bytes += span.bytes;
  if (memory_.bytes() > 0 || bytes > cache_bytes_) return;
  for (const driver::Span& span : spans) inspector_.read_through(span, kSector);
}

}  // namespace ptxtune::worker
