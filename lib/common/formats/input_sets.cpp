#include "formats/input_sets.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace ptxtune {
namespace {

using Kind = Variation::Kind;

std::uint64_t& seed_of(Init& drawn) {
  auto* const random = std::get_if<RandomInit>(&drawn);
  return random != nullptr ? random->seed : std::get<NormalInit>(drawn).seed;
}

/// True where the user only wrote "random" or "normal".
bool is_free(const Buffer& drawn) {
  if (const auto* random = std::get_if<RandomInit>(&drawn.init))
    return !random->stated && has_default_range(*random, drawn.type);
  const auto& normal = std::get<NormalInit>(drawn.init);
  return normal.mean == 0 && normal.deviation == 1;
}

double centre_of(const Init& drawn) {
  const auto* random = std::get_if<RandomInit>(&drawn);
  return random != nullptr ? std::clamp(0.0, random->min, random->max) : std::get<NormalInit>(drawn).mean;
}

/// Buffers that share a seed go on sharing one.
void vary_drawn(Buffer& buffer, InputSet inputs) {
  auto* const random = std::get_if<RandomInit>(&buffer.init);
  std::uint64_t& seed = seed_of(buffer.init);
  const std::uint64_t other_seed = mix64(seed + static_cast<std::uint64_t>(inputs) * kGolden64);
  if (inputs == InputSet::kSecond || inputs == InputSet::kHalved) {
    seed = mix64(seed + kGolden64);
    if (random != nullptr) random->uneven = is_float(buffer.type) && random->min >= 0;
  } else if (inputs == InputSet::kSigned) {
    if (random != nullptr && is_float(buffer.type) && is_free(buffer)) random->min = -random->max;
  } else if (inputs == InputSet::kBytes) {
    if (size_of(buffer.type) == 1 && buffer.type != ElementType::kBool && is_free(buffer))
      buffer.variation = {Kind::kAnyByte, other_seed};
  } else if ((inputs == InputSet::kSloped || inputs == InputSet::kSpiky) && is_float(buffer.type)) {
    // Only terms above 1 stand out of a sum of exponentials. These are still far from overflow, also when squared.
    constexpr double kFreeSpike = 4;
    buffer.variation = {inputs == InputSet::kSloped ? Kind::kSloped : Kind::kSpiky, other_seed,
                        is_free(buffer) ? kFreeSpike : 1, centre_of(buffer.init)};
  }
}

Kind variation_of_given(const Buffer& buffer, InputSet inputs) {
  const auto* const fill = std::get_if<FillInit>(&buffer.init);
  const bool floats = is_float(buffer.type);
  if (inputs == InputSet::kSloped && floats && fill == nullptr) return Kind::kGentle;
  // One integer is more likely a size or a flag than data.
  if (inputs == InputSet::kHalved && (fill == nullptr || (floats && fill->value != 0))) return Kind::kHalved;
  // A kernel may count on the zeros in a buffer that it adds to.
  const bool may_be_alike = fill != nullptr || std::holds_alternative<FileInit>(buffer.init);
  if (inputs == InputSet::kFilled && floats && may_be_alike && buffer.role == Role::kIn) return Kind::kFilled;
  return inputs == InputSet::kStirred ? Kind::kStirred : Kind::kNone;
}

Buffer in_set(Buffer buffer, InputSet inputs) {
  if (buffer.is_opaque) return buffer;
  if (is_drawn(buffer.init)) {
    vary_drawn(buffer, inputs);
  } else if (const Kind kind = holds_input(buffer) ? variation_of_given(buffer, inputs) : Kind::kNone;
             kind != Kind::kNone) {
    buffer.variation = {kind, hash64(buffer.name)};
  }
  return buffer;
}

}  // namespace

std::string_view describe(InputSet inputs) {
  constexpr std::array<std::string_view, kInputSets> kWords{"the planned inputs",
                                                            "a second set of inputs",
                                                            "inputs of both signs",
                                                            "8-bit inputs over their whole range",
                                                            "inputs of other sizes",
                                                            "inputs of very uneven sizes",
                                                            "random numbers in place of constant inputs",
                                                            "random numbers in place of the given inputs",
                                                            "inputs of about half the size"};
  return kWords.at(static_cast<std::size_t>(inputs));
}

bool is_drawn(const Init& init) {
  return std::holds_alternative<RandomInit>(init) || std::holds_alternative<NormalInit>(init);
}

std::vector<Buffer> with_inputs(std::vector<Buffer> buffers, InputSet inputs) {
  for (Buffer& buffer : buffers) buffer = in_set(std::move(buffer), inputs);
  return buffers;
}

bool has_inputs(const std::vector<Buffer>& buffers, InputSet inputs) { return with_inputs(buffers, inputs) != buffers; }

bool vary_alike(const std::vector<Buffer>& ones, const std::vector<Buffer>& others, InputSet inputs) {
  const auto has_odd_one = [&](const std::vector<Buffer>& buffers, const std::vector<Buffer>& rest) {
    return std::ranges::any_of(buffers, [&](const Buffer& buffer) {
      const Kind kind = in_set(buffer, inputs).variation.kind;
      return kind != Kind::kNone && kind != Kind::kAnyByte && std::ranges::count(rest, buffer) == 0;
    });
  };
  return !has_odd_one(ones, others) && !has_odd_one(others, ones);
}

bool holds_input(const Buffer& buffer) {
  return (buffer.role == Role::kIn || buffer.role == Role::kInout) && !std::holds_alternative<Record>(buffer.init) &&
         !std::holds_alternative<std::monostate>(buffer.init) && !buffer.name.ends_with(".count");
}

bool has_fixed_input(const std::vector<Buffer>& buffers, const std::vector<InputSet>& sets) {
  return std::ranges::any_of(buffers, [&](const Buffer& buffer) {
    const auto changes = [&](InputSet inputs) { return in_set(buffer, inputs) != buffer; };
    return holds_input(buffer) && changes(InputSet::kHalved) && std::ranges::none_of(sets, changes);
  });
}

}  // namespace ptxtune
