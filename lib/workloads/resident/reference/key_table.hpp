#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "workloads/resident/reference/budget.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident::cpu {

using Row = std::span<const u64>;
using Columns = std::vector<u32>;

inline constexpr u32 kAbsent = ~0U;

inline u64 scrambled(u64 word) {
  word *= 0x9e3779b97f4a7c15ULL;
  return (word ^ (word >> 32U)) * 0xd6e8feb86659fd93ULL;
}

/// Some columns of a row as one word: their values where those fit, and otherwise a hash.
class Key {
 public:
  Key(Columns columns, const Schema& schema) : columns_(std::move(columns)) {
    u32 bytes = 0;
    for (const u32 column : columns_) bytes += width_of(schema[column]);
    is_exact_ = bytes <= sizeof(u64);
  }

  [[nodiscard]] bool is_exact() const { return is_exact_; }

  [[nodiscard]] u64 word(Row row) const {
    if (is_exact_ && columns_.size() == 2) return row[columns_[0]] << 32U | row[columns_[1]];
    u64 word = 0;
    for (const u32 column : columns_) word = scrambled(word) ^ row[column];
    return word;
  }

  [[nodiscard]] bool equal(Row row, const Key& other, Row other_row) const {
    return std::equal(columns_.begin(), columns_.end(), other.columns_.begin(),
                      [&](u32 own, u32 others) { return row[own] == other_row[others]; });
  }

 private:
  Columns columns_;
  bool is_exact_ = false;
};

/// A flat hash table from a Key's words to numbers. `is_same(number)` tells apart the keys that share a word.
class KeyTable {
 public:
  /// Must come before so many find_or_add().
  void reserve(std::size_t more, Budget& budget) {
    const std::size_t wanted = std::bit_ceil(2 * (size_ + more) + 2);
    if (wanted <= entries_.size()) return;
    budget.allocate(wanted * sizeof(Entry) / 2);  // The table before it is freed.
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(wanted));
    shift_ = std::countl_zero(u64{wanted}) + 1;
    for (const Entry& entry : old) {
      if (entry.number != kAbsent) entries_[place(entry.word(), [](u32) { return false; })] = entry;
    }
  }

  /// The words of a batch of rows, whose places it starts to fetch, and the price of looking them up.
  const std::vector<u64>& prepare(const Rows& batch, const Key& key, Budget& budget) {
    constexpr std::size_t kCachedEntries = 1U << 17U;
    budget.spend(batch.count * (entries_.size() > kCachedEntries ? 2 : 1) * (key.is_exact() ? 1 : 2));
    words_.resize(batch.count);
    for (std::size_t row = 0; row < batch.count; ++row) {
      words_[row] = key.word(batch[row]);
      __builtin_prefetch(&entries_[home(words_[row])]);
    }
    return words_;
  }

  template <typename IsSame>
  [[nodiscard]] u32 find(u64 word, const IsSame& is_same) const {
    return entries_[place(word, is_same)].number;
  }

  template <typename IsSame>
  u32 find_or_add(u64 word, u32 number, const IsSame& is_same) {
    Entry& entry = entries_[place(word, is_same)];
    if (entry.number != kAbsent) return entry.number;
    entry = {static_cast<u32>(word), static_cast<u32>(word >> 32U), number};
    ++size_;
    return number;
  }

 private:
  struct Entry {
    u32 low = 0, high = 0, number = kAbsent;
    [[nodiscard]] u64 word() const { return u64{high} << 32U | low; }
  };

  [[nodiscard]] std::size_t home(u64 word) const { return scrambled(word) >> shift_; }

  template <typename IsSame>
  [[nodiscard]] std::size_t place(u64 word, const IsSame& is_same) const {
    for (std::size_t at = home(word);; at = (at + 1) & (entries_.size() - 1)) {
      const Entry& entry = entries_[at];
      if (entry.number == kAbsent || (entry.word() == word && is_same(entry.number))) return at;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(2);
  int shift_ = 63;
  std::size_t size_ = 0;
  std::vector<u64> words_;
};

}  // namespace ptxtune::resident::cpu
