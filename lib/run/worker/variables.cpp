#include "worker/variables.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/hash.hpp"
#include "worker/readback.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::string_view kStaged = "the runner's values for variables";

}  // namespace

driver::Span Variables::contents_of(const BufferArg& source, bool is_under_way) const {
  if (source.buffer.empty()) return {};
  const Column now = memory_->column(source.buffer);
  const driver::Span whole = (is_under_way ? memory_->initial_contents(source.buffer).value_or(now) : now).span;
  const std::size_t skipped = std::min<std::size_t>(source.offset, whole.bytes);
  return {whole.address + skipped, whole.bytes - skipped};
}

void Variables::give(std::size_t step, const Symbol& symbol, Variable variable, Value value) {
  const std::size_t given = value.bytes.size() + contents_of(value.source, false).bytes;
  if (given > variable.span.bytes) {
    throw Rejection(Status::kLaunchError, "symbol '{}' has {} bytes, but is given {}", symbol.name, variable.span.bytes,
                    given);
  }
  History& history = histories_[variable.span.address];
  history.is_writable = variable.is_writable;
  const bool is_forced = symbol.always && variable.is_writable;
  if (history.settings.empty()) {
    history.settings.push_back({is_forced ? step : 0, std::move(value)});
  } else if (is_forced || history.settings.back().value != value) {
    history.settings.push_back({step, std::move(value)});
  }
}

void Variables::stage() {
  std::string all;
  std::map<std::string_view, std::size_t> offsets;
  for (const auto& [address, history] : histories_) {
    if (history.is_lasting()) continue;
    for (const auto& [step, value] : history.settings) {
      const auto [place, is_new] = offsets.try_emplace(value.bytes, all.size());
      if (is_new) all += value.bytes;
      by_step_.emplace(step, Copy{address, {place->second, value.bytes.size()}, value.source});
    }
  }
  if (all.empty()) return;
  const CUdeviceptr start =
      memory_->constant(fmt::format("{} ({})", kStaged, hex64(hash64(all))), [&] { return all; }).address;
  for (auto& [step, copy] : by_step_) copy.staged.address += start;
}

void Variables::release_staged(Memory& memory) { memory.release_constants(kStaged); }

void Variables::set_lasting(driver::Stream& stream) const {
  for (const auto& [address, history] : histories_) {
    if (history.is_lasting()) stream.upload(address, history.settings.front().value.bytes);
  }
  refresh_lasting(stream);
}

void Variables::refresh_lasting(driver::Stream& stream) const {
  for (const auto& [address, history] : histories_) {
    if (history.is_lasting()) stream.copy(address, contents_of(history.settings.front().value.source, false));
  }
}

void Variables::queue_before(driver::Stream& stream, std::size_t step) const {
  for (auto [next, end] = by_step_.equal_range(step); next != end; ++next) {
    const Copy& copy = next->second;
    stream.copy(copy.target, copy.source.buffer.empty() ? copy.staged : contents_of(copy.source, step > 0));
  }
}

bool Variables::resets(CUdeviceptr address) const {
  const auto found = histories_.find(address);
  return found != histories_.end() && !found->second.is_lasting();
}

bool Variables::has_writable() const {
  return std::ranges::any_of(histories_, [](const auto& one) { return one.second.is_writable; });
}

bool Variables::were_changed(driver::Stream& stream) const {
  const Readback readback(stream, *memory_);
  return std::ranges::any_of(histories_, [&](const auto& one) {
    if (!one.second.is_writable) return false;
    const Value& last = one.second.settings.back().value;
    const std::string given = last.bytes + readback.bytes(contents_of(last.source, true));
    return readback.bytes({one.first, given.size()}) != given;
  });
}

}  // namespace ptxtune::worker
