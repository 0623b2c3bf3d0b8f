#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/array_file.hpp"
#include "formats/buffer.hpp"
#include "formats/plan_files.hpp"

/// The bytes that buffers start from and are compared with.
namespace ptxtune {

/// Far above any device's memory, and low enough that sums of sizes cannot overflow.
inline constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{1} << 56U;

/// The initial contents of a buffer of `len` elements, with a Record's patches not applied. Large ones use all cores.
std::string initial_bytes(const Buffer& buffer, std::uint64_t len, const PlanFolder& folder);

/// Throws InputError unless the range holds a value of the type and, for an integer type, only such values.
void check_random_range(const RandomInit& random, ElementType type);

/// `init = "random"`: seeded by the buffer's name; floats in [0, 1), integers in [0, 100).
RandomInit default_random(std::string_view buffer_name, ElementType type);

/// Throws InputError unless the deviation is above 0, and both it and the mean fit the type.
void check_normal(const NormalInit& normal, ElementType type);

/// `init = "normal"`: seeded by the buffer's name, with mean 0 and deviation 1.
NormalInit default_normal(std::string_view buffer_name);

}  // namespace ptxtune
