#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "fake/machine/mapping.hpp"

namespace ptxtune::fake {

enum class Access : std::uint8_t { kNone, kRead, kWrite };

struct Allocation {
  Allocation(std::uint64_t at, std::uint64_t size, bool host)
      : address(at),
        bytes(size),
        on_host(host),
        mapping(std::max<std::uint64_t>(size, 1)),
        touched(round_up(size, kPageBytes) / kPageBytes) {}

  std::uint64_t address;
  std::uint64_t bytes;
  bool on_host;  ///< Page-locked host memory, which the device can also reach.
  Mapping mapping;
  std::vector<Access> touched;  ///< By page, during the running launch.
};

/// A page that a launch reached.
struct TouchedPage {
  std::uint64_t address = 0;
  Access access = Access::kRead;
  std::vector<std::byte> before;  ///< Empty once the footprint is too large to keep.
};

struct Footprint {
  std::vector<TouchedPage> pages;
  bool replayable = true;  ///< Every page has its `before`, and none belongs to the host.
};

/// A context's global memory. Allocations lie 4 GiB apart, so that leaving one never lands in another.
class Memory {
 public:
  Memory() : granules_(kGranules) {}

  Allocation& allocate(std::uint64_t bytes, bool on_host = false);
  void free(std::uint64_t address);
  /// Addresses with no memory behind them, until map() puts some there.
  std::uint64_t reserve(std::uint64_t bytes);
  /// A reservation takes one mapping at a time.
  void map(std::uint64_t address, std::uint64_t bytes);
  void unmap(std::uint64_t address);
  void unreserve(std::uint64_t address);
  [[nodiscard]] std::uint64_t device_bytes() const { return device_bytes_; }

  /// Null unless one allocation holds the whole range.
  [[nodiscard]] Allocation* find(std::uint64_t address, std::uint64_t bytes) const {
    Allocation* found = granules_[(address >> 32U) % kGranules];
    if (found == nullptr) return nullptr;
    const std::uint64_t offset = address - found->address;
    return offset < found->bytes && bytes <= found->bytes - offset ? found : nullptr;
  }
  [[nodiscard]] const Allocation* find_host(const void* pointer) const;
  /// The bytes behind a range; empty unless one allocation holds it all.
  [[nodiscard]] std::span<std::byte> view(std::uint64_t address, std::uint64_t bytes) const;
  /// The page at `address`, cut at its allocation's end; empty when there is none.
  [[nodiscard]] std::span<std::byte> page(std::uint64_t address) const;

  /// A kernel's aligned access, which joins the footprint. Null when it is out of bounds.
  std::byte* reach(std::uint64_t address, std::uint64_t bytes, Access access) {
    Allocation* found = find(address, bytes);
    if (found == nullptr) return nullptr;
    const std::uint64_t offset = address - found->address;
    if (found->touched[offset / kPageBytes] < access) touch(*found, offset / kPageBytes, access);
    return found->mapping.data() + offset;
  }
  /// What kernels reached since the last call.
  Footprint take_footprint();

 private:
  static constexpr std::uint64_t kGranules = 1U << 14U;

  /// Returns the first address of enough free granules.
  std::uint64_t find_room(std::uint64_t bytes);
  void point_granules(std::uint64_t address, std::uint64_t bytes, Allocation* to);
  void touch(Allocation& allocation, std::uint64_t index, Access access);

  std::vector<Allocation*> granules_;
  std::map<std::uint64_t, std::unique_ptr<Allocation>> allocations_;
  std::map<std::uint64_t, std::uint64_t> reservations_;  ///< Their bytes, by address.
  Allocation unmapped_{0, 0, false};                     ///< Holds the granules of a reservation, and no address.
  std::uint64_t next_granule_ = 0;
  std::uint64_t device_bytes_ = 0;
  Footprint footprint_;
};

}  // namespace ptxtune::fake
