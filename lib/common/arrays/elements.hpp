#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "arrays/element_type.hpp"
#include "base/hash.hpp"

/// Reading and making the elements of an array on the host.
namespace ptxtune {

inline Bits element_at(std::string_view elements, std::size_t width, std::uint64_t index) {
  const auto load = [&](auto word) -> Bits {
    std::memcpy(&word, elements.data() + index * sizeof word, sizeof word);
    return word;
  };
  if (width == 4) return load(std::uint32_t{});
  return width == 2 ? load(std::uint16_t{}) : width == 1 ? load(std::uint8_t{}) : load(std::uint64_t{});
}

template <typename Word, typename Element>
void store_elements(char* bytes, std::uint64_t first, std::uint64_t last, const Element& element) {
  for (std::uint64_t i = first; i < last; ++i) {
    const auto word = static_cast<Word>(element(i));
    std::memcpy(bytes + i * sizeof word, &word, sizeof word);
  }
}

/// Element i has the low bytes of `element(i)`. Large arrays use all cores, and the sooner so the higher the `effort`.
template <typename Element>
std::string generate(ElementType type, std::uint64_t len, const Element& element, std::uint64_t effort = 1) {
  const std::size_t width = size_of(type);
  std::string bytes(len * width, '\0');
  const auto store = width == 1   ? store_elements<std::uint8_t, Element>
                     : width == 2 ? store_elements<std::uint16_t, Element>
                     : width == 4 ? store_elements<std::uint32_t, Element>
                                  : store_elements<std::uint64_t, Element>;
  constexpr std::uint64_t kElementsPerThread = std::uint64_t{1} << 17U;
  const std::uint64_t parts = std::clamp<std::uint64_t>(len / (kElementsPerThread / effort), 1,
                                                        std::max(1U, std::thread::hardware_concurrency()));
  const auto do_part = [&, data = bytes.data()](std::uint64_t part) {
    store(data, len * part / parts, len * (part + 1) / parts, element);
  };
  std::vector<std::jthread> threads;
  for (std::uint64_t part = 1; part < parts; ++part) threads.emplace_back(do_part, part);
  do_part(0);
  threads.clear();
  return bytes;
}

/// Element i of splitmix64's stream, so that any thread can start anywhere.
inline std::uint64_t random_word(std::uint64_t seed, std::uint64_t i) { return mix64(seed + (i + 1) * kGolden64); }

/// In [0, 1).
inline double unit_of(std::uint64_t word) {
  return static_cast<double>(static_cast<std::int64_t>(word >> 11U)) * 0x1p-53;
}

}  // namespace ptxtune
