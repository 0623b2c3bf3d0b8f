#include "worker/placements.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace ptxtune::worker {
namespace {

/// What a buffer's start must still be a multiple of. Whatever that rounds its size up by stays readable.
std::size_t alignment_for(const Candidate& candidate, const std::vector<Buffer>& buffers) {
  constexpr std::size_t kWidestLoad = 32;
  constexpr std::size_t kForDescriptors = 512;
  const auto has_descriptor = [](const auto& value) {
    const auto* record = std::get_if<Record>(&value);
    return record != nullptr && std::ranges::any_of(record->patches, &Patch::has_descriptor);
  };
  const auto passes_descriptor = [&](const Launch& launch) {
    return std::ranges::any_of(launch.args, has_descriptor) ||
           std::ranges::any_of(launch.symbols, has_descriptor, &Symbol::value);
  };
  const bool uses_any = std::ranges::any_of(buffers, has_descriptor, &Buffer::init) ||
                        std::ranges::any_of(candidate.launches, passes_descriptor);
  return uses_any ? kForDescriptors : kWidestLoad;
}

}  // namespace

const driver::LonePages* Placements::pages_for(const std::string& buffer, std::size_t bytes) {
  if (const auto held = pages_.find(buffer); held != pages_.end() && held->second.span().bytes < bytes)
    pages_.erase(held);
  if (!pages_.contains(buffer) && bytes > driver::Device::free_bytes() / 2) return nullptr;
  try {
    return &pages_.try_emplace(buffer, device_, bytes).first->second;
  } catch (const driver::CudaError& error) {
    log::debug("'{}' gets no guard pages: {}", buffer, error.what());
    return nullptr;
  }
}

bool Placements::against_pages(const Candidate& candidate, const std::vector<Buffer>& buffers,
                               const std::set<std::string>& names, Edge::Side side) {
  constexpr std::size_t kMargin = Inspector::kGuardBytes;
  memory_.settle();
  allocations_.clear();
  const std::size_t alignment = alignment_for(candidate, buffers);
  std::map<std::string, CUdeviceptr> places;
  for (const std::string& name : names) {
    const std::size_t bytes = (memory_.column(name).span.bytes + alignment - 1) / alignment * alignment;
    const driver::LonePages* pages = bytes > 0 ? pages_for(name, bytes) : nullptr;
    if (pages != nullptr)
      places[name] = pages->span().address + (side == Edge::Side::kEnd ? pages->span().bytes - bytes : 0);
  }
  if (places.empty()) return false;
  for (const Buffer& buffer : buffers) {
    if (places.contains(buffer.name) || !std::holds_alternative<Record>(buffer.init)) continue;
    places[buffer.name] =
        allocations_.emplace_back(memory_.column(buffer.name).span.bytes + 2 * kMargin).address() + kMargin;
  }
  memory_.move(places);
  return true;
}

void Placements::as_a_caller_may(const std::vector<Buffer>& buffers, const Alignments& alignment, Spot spot) {
  constexpr std::size_t kMargin = Inspector::kGuardBytes;
  memory_.settle();
  allocations_.clear();
  std::map<std::string, CUdeviceptr> places;
  for (const Buffer& buffer : buffers) {
    const std::size_t unit = alignment_of(buffer.name, buffer.type, alignment);
    const std::size_t bytes = (memory_.column(buffer.name).span.bytes + unit - 1) / unit * unit;
    const std::size_t room = bytes + 3 * kMargin;
    const driver::LonePages* pages = pages_for(buffer.name, room);
    const driver::Span span =
        pages != nullptr ? pages->span() : driver::Span{allocations_.emplace_back(room).address(), room};
    const Spot own = pages != nullptr ? spot : Spot::kLeastAligned;
    places[buffer.name] = span.address + (own == Spot::kEnd     ? span.bytes - bytes
                                          : own == Spot::kStart ? 0
                                                                : kMargin + unit);
  }
  memory_.move(places);
}

void Placements::bare(const std::vector<Buffer>& buffers) {
  std::map<std::string, CUdeviceptr> places;
  for (const Buffer& buffer : buffers) {
    const std::size_t bytes = std::max<std::size_t>(memory_.column(buffer.name).span.bytes, 1);
    // One that is sized by the free memory cannot be had twice.
    if (bytes < driver::Device::free_bytes()) places[buffer.name] = allocations_.emplace_back(bytes).address();
  }
  memory_.move(places);
}

void Placements::release() {
  pages_.clear();
  allocations_.clear();
}

}  // namespace ptxtune::worker
