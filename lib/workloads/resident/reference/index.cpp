#include "workloads/resident/reference/index.hpp"

namespace ptxtune::resident::cpu {

bool take_batch(const Rows& rows, Range& rest, Rows& batch) {
  batch.arity = rows.arity;
  batch.count = std::min<std::size_t>(rest.size(), kBatchRows);
  const auto cells = std::span(rows.cells).subspan(rest.begin * rows.arity, batch.count * rows.arity);
  batch.cells.assign(cells.begin(), cells.end());
  rest.begin += static_cast<u32>(batch.count);
  return batch.count > 0;
}

void Index::extend(u32 end, Budget& budget) {
  if (end <= end_) return;
  Rows batch;
  for (Range rest{end_, end}; take_batch(rows_, rest, batch);) {
    const std::size_t groups = groups_.size();
    const std::size_t entries = entries_.size();
    table_.reserve(batch.count, budget);
    for (const u64 word : table_.prepare(batch, key_, budget)) {
      const u32 group = table_.find_or_add(word, static_cast<u32>(groups_.size()),
                                           [&](u32 known) { return has_key(known, key_, rows_[end_]); });
      add(group < groups_.size() ? groups_[group] : groups_.emplace_back(), end_++);
    }
    budget.allocate((groups_.size() - groups) * sizeof(Run) + (entries_.size() - entries) * sizeof(u32));
  }
}

void Index::add(Run& group, u32 row) {
  if (group.count == 0 || std::has_single_bit(group.count)) {
    const std::size_t first = entries_.size();
    entries_.resize(first + std::max<std::size_t>(2 * std::size_t{group.count}, 1));
    std::copy_n(entries_.data() + group.first, group.count, entries_.data() + first);
    group.first = first;
  }
  entries_[group.first + group.count++] = row;
}

u64 Index::price(u32 end) const {
  constexpr u64 kLookUpsPerEntry = 3;
  const u64 full = kLookUpsPerEntry * (end - std::min(end, end_));
  return full - std::min(full, scanned_);
}

bool Index::has_key(u32 group, const Key& key, Row row) const {
  return key_.is_exact() || key.equal(row, key_, rows_[entries_[groups_[group].first]]);
}

Index::Run Index::within(Run group, Range range) const {
  const u32* first = entries_.data() + group.first;
  const u32* last = first + group.count;
  if (range.begin > 0) first = std::lower_bound(first, last, range.begin);
  if (range.end < end_) last = std::lower_bound(first, last, range.end);
  return {static_cast<std::size_t>(first - entries_.data()), static_cast<u32>(last - first)};
}

const std::vector<Index::Run>& Index::look_up(const Rows& batch, const Key& key, Range range, Budget& budget) {
  const std::vector<u64>& words = table_.prepare(batch, key, budget);
  found_.resize(batch.count);
  for (std::size_t row = 0; row < batch.count; ++row) {
    const u32 group = table_.find(words[row], [&](u32 known) { return has_key(known, key, batch[row]); });
    found_[row] = group == kAbsent ? Run{} : within(groups_[group], range);
  }
  return found_;
}

}  // namespace ptxtune::resident::cpu
