#include "formats/input_sets.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"

namespace ptxtune {

bool is_drawn(const Init& init) {
  return std::holds_alternative<RandomInit>(init) || std::holds_alternative<NormalInit>(init);
}

std::vector<Buffer> with_inputs(std::vector<Buffer> buffers, InputSet inputs) {
  for (Buffer& buffer : buffers) {
    auto* const random = std::get_if<RandomInit>(&buffer.init);
    auto* const normal = std::get_if<NormalInit>(&buffer.init);
    if (inputs == InputSet::kSecond && is_drawn(buffer.init)) {
      // Buffers that share a seed go on sharing one.
      std::uint64_t& seed = random != nullptr ? random->seed : normal->seed;
      seed = mix64(seed + kGolden64);
      if (random != nullptr) random->uneven = is_float(buffer.type) && random->min >= 0;
    }
    // Integers are often indices or counts, and a range that starts above 0 was chosen to.
    if (inputs == InputSet::kSigned && random != nullptr && is_float(buffer.type) && random->min == 0 &&
        std::isfinite(2 * random->max)) {
      random->min = -random->max;
    }
  }
  return buffers;
}

bool has_inputs(const std::vector<Buffer>& buffers, InputSet inputs) { return with_inputs(buffers, inputs) != buffers; }

bool has_fixed_input(const std::vector<Buffer>& buffers) {
  return std::ranges::any_of(buffers, [](const Buffer& buffer) {
    const bool is_input = buffer.role == Role::kIn || buffer.role == Role::kInout;
    return is_input && !is_drawn(buffer.init) && !std::holds_alternative<FillInit>(buffer.init) &&
           !std::holds_alternative<Record>(buffer.init);
  });
}

}  // namespace ptxtune
