#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "launch/buffer.hpp"

namespace ptxtune::workloads {

/// Turns a kernel's argument struct into a Record. Padding is zero, so that plans repeat byte for byte.
template <typename Struct>
class RecordBuilder {
  static_assert(std::is_trivially_copyable_v<Struct>);

 public:
  /// For setting the plain fields.
  Struct* operator->() { return &value_; }

  /// `field`, a pointer inside the struct, will hold the buffer's device address.
  template <typename T>
  void point(T* const& field, std::string buffer, std::uint64_t offset = 0) {
    const auto place = reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&value_);
    patches_.push_back({.offset = static_cast<std::uint64_t>(place),
                        .buffer = std::move(buffer),
                        .value = static_cast<std::int64_t>(offset)});
  }

  [[nodiscard]] Record record() const { return {{reinterpret_cast<const char*>(&value_), sizeof value_}, patches_}; }

 private:
  Struct value_ = Struct();
  std::vector<Patch> patches_;
};

/// Adds an element to a record that is an array of structs.
inline void append(Record& array, const Record& element) {
  for (Patch patch : element.patches) {
    patch.offset += array.bytes.size();
    array.patches.push_back(std::move(patch));
  }
  array.bytes += element.bytes;
}

}  // namespace ptxtune::workloads
