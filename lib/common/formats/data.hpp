#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/array_file.hpp"
#include "formats/plan_files.hpp"
#include "launch/buffer.hpp"

/// The bytes that buffers start from and are compared with.
namespace ptxtune {

/// Far above any device's memory, and low enough that sums of sizes cannot overflow.
inline constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{1} << 56U;

/// The initial contents of a buffer of `len` elements, with a Record's patches not applied. Large ones use all cores.
std::string initial_bytes(const Buffer& buffer, std::uint64_t len, const PlanFolder& folder);

}  // namespace ptxtune
