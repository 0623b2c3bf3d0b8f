#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arrays/generators.hpp"
#include "arrays/variations.hpp"
#include "launch/descriptor.hpp"

namespace ptxtune {

/// A number, or an integer expression that the runner evaluates over the plan's `sizes`, `free_bytes` (the device
/// memory that the plan may use) and `sm_count`.
using Quantity = std::variant<std::int64_t, std::string>;

/// A value that only the runner knows, written over part of a record.
struct Patch {
  std::uint64_t offset = 0;
  /// With a buffer, the u64 device address `value` bytes into it. Without, `value` itself, as `type`.
  std::string buffer;
  Quantity value = std::int64_t{0};
  ElementType type = ElementType::kU64;
  Descriptor descriptor;  ///< Written in place of the address, of which it describes the elements of `type`.
  bool operator==(const Patch&) const = default;

  [[nodiscard]] bool has_descriptor() const { return !std::holds_alternative<std::monostate>(descriptor); }
  /// How many bytes it writes.
  [[nodiscard]] std::size_t size() const {
    if (std::holds_alternative<TensorMap>(descriptor)) return TensorMap::kBytes;
    return buffer.empty() ? size_of(type) : sizeof(std::uint64_t);
  }
};

/// Inline bytes, which may hold other buffers' addresses and sizes.
struct Record {
  std::string bytes;
  std::vector<Patch> patches;
  bool operator==(const Record&) const = default;

  /// Zeros under this one patch.
  static Record of(const Patch& patch) { return {std::string(patch.size(), '\0'), {patch}}; }
};

/// GPU memory that another process shares for as long as a job lasts.
struct Loan {
  static constexpr std::size_t kHandleBytes = 64;
  std::string handle;  ///< A CUipcMemHandle, in hex.
  std::uint64_t offset = 0;
  bool operator==(const Loan&) const = default;
};

/// An array file (arrays/array_file.hpp) inside the plan's folder, exactly as long as the buffer.
struct FileInit {
  std::string path;
  std::string key;           ///< Which of its arrays, where it holds several.
  std::optional<Loan> loan;  ///< Has the same contents, and stands in for the file while that does not exist.
  bool operator==(const FileInit&) const = default;
};

/// A Record shorter than its buffer is followed by zeros.
using Init = std::variant<std::monostate, FillInit, IotaInit, RandomInit, NormalInit, XorshiftInit, FileInit, Record>;

/// Leaves what decides the planned bytes. Whether the user stated their range decides only those of the audit.
inline void forget_statement(Init& init) {
  if (auto* const random = std::get_if<RandomInit>(&init)) random->stated = false;
}

/// kIn is set once and must not change. Any other buffer with an `init` is restored before every run, outside the
/// timed region, which rules out batching. One without is poisoned before a checking run and otherwise left as the last
/// run left it.
enum class Role { kIn, kOut, kInout, kScratch };

/// Starts on a 256-byte boundary, between guard bands. May be empty.
struct Buffer {
  std::string name;
  ElementType type = ElementType::kU8;
  Quantity len = std::int64_t{0};  ///< In elements.
  Role role = Role::kScratch;
  Init init;
  Variation variation;     ///< Of the `init`, in another InputSet. No plan holds it.
  bool is_opaque = false;  ///< Any other contents may be invalid, so no InputSet varies it. No plan holds it.
  bool operator==(const Buffer&) const = default;
};

/// True for an `out` buffer with an `init`, which a launcher gives it in every call.
inline bool is_cleared_output(const Buffer& buffer) {
  return buffer.role == Role::kOut && !std::holds_alternative<std::monostate>(buffer.init);
}

/// A value held on the device, such as a row count.
struct DeviceValue {
  std::string buffer;
  std::uint64_t offset = 0;  ///< In bytes.
  ElementType type = ElementType::kU32;
  bool operator==(const DeviceValue&) const = default;
};

}  // namespace ptxtune
