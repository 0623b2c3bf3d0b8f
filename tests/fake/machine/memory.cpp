#include "fake/machine/memory.hpp"

#include <algorithm>
#include <utility>

#include "fake/machine/fault.hpp"

namespace ptxtune::fake {
namespace {

/// No host pointer lies here, so a host that reads a device pointer crashes, as it would with a real GPU.
constexpr std::uint64_t kFirstAddress = std::uint64_t{1} << 47U;
constexpr std::uint64_t kAllocationStep = 512;
constexpr std::size_t kMostKeptPages = 16384;

/// With one to spare, as a gap.
std::uint64_t granules_for(std::uint64_t bytes) { return (bytes >> 32U) + 2; }

}  // namespace

std::uint64_t Memory::find_room(std::uint64_t bytes) {
  const std::uint64_t needed = granules_for(bytes);
  // Going round the table keeps a freed address invalid for as long as possible.
  std::uint64_t run = 0;
  for (std::uint64_t tried = 0; run < needed; ++tried, ++next_granule_) {
    require(tried < 2 * kGranules, CUDA_ERROR_OUT_OF_MEMORY, "too many allocations");
    if (next_granule_ == kGranules) next_granule_ = run = 0;
    run = granules_[next_granule_] == nullptr ? run + 1 : 0;
  }
  return kFirstAddress + ((next_granule_ - needed) << 32U);
}

void Memory::point_granules(std::uint64_t address, std::uint64_t bytes, Allocation* to) {
  std::fill_n(&granules_[(address >> 32U) % kGranules], granules_for(bytes), to);
}

Allocation& Memory::allocate(std::uint64_t bytes, bool on_host) {
  bytes = round_up(bytes, kAllocationStep);
  const std::uint64_t address = find_room(bytes);
  Allocation& made = *(allocations_[address] = std::make_unique<Allocation>(address, bytes, on_host));
  point_granules(address, bytes, &made);
  if (!on_host) device_bytes_ += bytes;
  return made;
}

void Memory::free(std::uint64_t address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end(), CUDA_ERROR_INVALID_VALUE, "not the start of an allocation");
  point_granules(address, found->second->bytes, nullptr);
  if (!found->second->on_host) device_bytes_ -= found->second->bytes;
  allocations_.erase(found);
}

std::uint64_t Memory::reserve(std::uint64_t bytes) {
  const std::uint64_t address = find_room(bytes);
  point_granules(address, reservations_[address] = bytes, &unmapped_);
  return address;
}

void Memory::map(std::uint64_t address, std::uint64_t bytes) {
  auto place = reservations_.upper_bound(address);
  require(place != reservations_.begin(), CUDA_ERROR_INVALID_VALUE, "a mapping outside any reservation");
  const auto [first, reserved] = *--place;
  require(address + bytes <= first + reserved && granules_[(first >> 32U) % kGranules] == &unmapped_,
          CUDA_ERROR_INVALID_VALUE, "a mapping that its reservation has no room for");
  point_granules(first, reserved, (allocations_[address] = std::make_unique<Allocation>(address, bytes, false)).get());
  device_bytes_ += bytes;
}

void Memory::unmap(std::uint64_t address) {
  const auto mapped = allocations_.extract(address);
  require(!mapped.empty(), CUDA_ERROR_INVALID_VALUE, "not the start of a mapping");
  const auto [first, reserved] = *std::prev(reservations_.upper_bound(address));
  point_granules(first, reserved, &unmapped_);
  device_bytes_ -= mapped.mapped()->bytes;
}

void Memory::unreserve(std::uint64_t address) {
  const auto reserved = reservations_.extract(address);
  require(!reserved.empty(), CUDA_ERROR_INVALID_VALUE, "not the start of a reservation");
  point_granules(address, reserved.mapped(), nullptr);
}

const Allocation* Memory::find_host(const void* pointer) const {
  for (const auto& [address, allocation] : allocations_) {
    const auto start = reinterpret_cast<std::uintptr_t>(allocation->mapping.data());
    if (allocation->on_host && reinterpret_cast<std::uintptr_t>(pointer) - start < allocation->bytes) {
      return allocation.get();
    }
  }
  return nullptr;
}

std::span<std::byte> Memory::view(std::uint64_t address, std::uint64_t bytes) const {
  const Allocation* found = find(address, bytes);
  if (found == nullptr) return {};
  return {found->mapping.data() + (address - found->address), bytes};
}

std::span<std::byte> Memory::page(std::uint64_t address) const {
  const Allocation* found = find(address, 1);
  if (found == nullptr) return {};
  return view(address, std::min(kPageBytes, found->address + found->bytes - address));
}

void Memory::touch(Allocation& allocation, std::uint64_t index, Access access) {
  if (std::exchange(allocation.touched[index], access) != Access::kNone) return;
  TouchedPage& touched = footprint_.pages.emplace_back();
  touched.address = allocation.address + index * kPageBytes;
  if (allocation.on_host || footprint_.pages.size() > kMostKeptPages) footprint_.replayable = false;
  if (!footprint_.replayable) return;
  const std::span<std::byte> bytes = page(touched.address);
  touched.before.assign(bytes.begin(), bytes.end());
}

Footprint Memory::take_footprint() {
  for (TouchedPage& touched : footprint_.pages) {
    Allocation& owner = *find(touched.address, 1);
    touched.access = std::exchange(owner.touched[(touched.address - owner.address) / kPageBytes], Access::kNone);
  }
  return std::exchange(footprint_, {});
}

}  // namespace ptxtune::fake
