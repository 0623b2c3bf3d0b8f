#include "recorder/address_book.hpp"

#include <cstring>

namespace ptxtune::recorder {
namespace {

std::uint64_t word_at(const void* address) {
  std::uint64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

/// Without bit 85, which CUTLASS and Triton clear after the driver has made the map.
std::string key_of_map(const void* map) {
  std::string key(static_cast<const char*>(map), sizeof(CUtensorMap));
  key[85 / 8] &= ~(1 << 85 % 8);
  return key;
}

}  // namespace

void AddressBook::add(CUdeviceptr start, recording::Memory memory) {
  remove(start, memory.bytes);
  memory.id = recording::MemoryId{memory.variable.empty() ? allocations_++ : variables_++};
  trace_.add(memory);
  starts_[memory.id] = start;
  regions_[start] = {start, std::move(memory)};
}

void AddressBook::add_pages(CUdeviceptr start, std::uint64_t bytes) {
  if (Region* before = find(start); before != nullptr && paged_.contains(before->start)) {
    before->memory.bytes = start + bytes - before->start;
    return trace_.add(before->memory);
  }
  add(start, {.bytes = bytes});
  paged_.insert(start);
}

void AddressBook::remove(CUdeviceptr start, std::uint64_t bytes) {
  for (auto one = regions_.lower_bound(start); one != regions_.end() && one->first - start < bytes;) {
    starts_.erase(one->second.memory.id);
    paged_.erase(one->first);
    one = regions_.erase(one);
  }
  if (Region* before = find(start); before != nullptr && start - before->start < before->memory.bytes) {
    before->memory.bytes = start - before->start;
    trace_.add(before->memory);
  }
}

void AddressBook::add_tensor_map(const CUtensorMap& map, CUdeviceptr address, recording::TiledMap tiled) {
  first_words_.insert(word_at(&map));
  maps_[key_of_map(&map)] = {address, std::move(tiled)};
}

Region* AddressBook::find(CUdeviceptr address) {
  auto one = regions_.upper_bound(address);
  if (one == regions_.begin()) return nullptr;
  --one;
  return address - one->first <= one->second.memory.bytes ? &one->second : nullptr;
}

Region* AddressBook::find(recording::MemoryId id) {
  const auto start = starts_.find(id);
  return start != starts_.end() ? &regions_.at(start->second) : nullptr;
}

std::vector<Region*> AddressBook::variables_of(std::uint32_t module) {
  std::vector<Region*> found;
  for (auto one = starts_.lower_bound(recording::MemoryId{recording::kFirstVariable}); one != starts_.end(); ++one) {
    if (Region& region = regions_.at(one->second); region.memory.module == module) found.push_back(&region);
  }
  return found;
}

std::vector<recording::Pointer> AddressBook::pointers_in(std::string_view bytes) {
  std::vector<recording::Pointer> pointers;
  if (regions_.empty()) return pointers;
  const CUdeviceptr lowest = regions_.begin()->first;
  const std::uint64_t span = regions_.rbegin()->first + regions_.rbegin()->second.memory.bytes - lowest;
  for (std::uint64_t at = 0; at + sizeof(CUdeviceptr) <= bytes.size(); at += sizeof(CUdeviceptr)) {
    const CUdeviceptr word = word_at(&bytes[at]);
    const bool may_be_map = !maps_.empty() && at + sizeof(CUtensorMap) <= bytes.size() && first_words_.contains(word);
    if (!may_be_map && word - lowest > span) continue;
    const auto map = may_be_map ? maps_.find(key_of_map(&bytes[at])) : maps_.end();
    const CUdeviceptr address = map != maps_.end() ? map->second.address : word;
    const Region* region = find(address);
    if (region == nullptr) continue;
    pointers.push_back({at, region->memory.id, address - region->start});
    if (map == maps_.end()) continue;
    pointers.back().map = map->second.tiled;
    at += sizeof(CUtensorMap) - sizeof(CUdeviceptr);
  }
  return pointers;
}

}  // namespace ptxtune::recorder
