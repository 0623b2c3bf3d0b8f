#include "worker/kept_contents.hpp"

#include <algorithm>
#include <utility>

#include "driver/device.hpp"

namespace ptxtune::worker {

const KeptContents::Kept* KeptContents::find(const Buffer& definition, std::uint64_t bytes) {
  const auto found =
      std::ranges::find_if(kept_, [&](const Kept& one) { return one.bytes == bytes && one.definition == definition; });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  return &kept_.front();
}

void KeptContents::keep(const Buffer& definition, driver::Span contents) {
  constexpr std::size_t kMostKept = 128;
  if (contents.bytes == 0 || find(definition, contents.bytes) != nullptr ||
      contents.bytes > driver::Device::free_bytes() / 4)
    return;
  if (kept_.size() == kMostKept) kept_.pop_back();
  kept_.push_front({definition, contents.bytes, driver::DeviceMemory(contents.bytes)});
  stream_.copy(kept_.front().copy.address(), contents);
}

bool KeptContents::copy_to(driver::Span target, const Buffer& definition) {
  const Kept* kept = find(definition, target.bytes);
  if (kept != nullptr) stream_.copy(target.address, {kept->copy.address(), target.bytes});
  return kept != nullptr;
}

bool KeptContents::release() { return !std::exchange(kept_, {}).empty(); }

}  // namespace ptxtune::worker
