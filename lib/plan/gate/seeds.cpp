#include "gate/seeds.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

namespace ptxtune::gate {
namespace {

/// 0, 1 or 2 when the seed is the x, y or z of this special register.
std::optional<std::size_t> axis_of(const Seed& seed, std::string_view vector) {
  const std::string_view name = seed.special;
  if (name.size() != vector.size() + 2 || !name.starts_with(vector) || name.back() < 'x' || name.back() > 'z') {
    return std::nullopt;
  }
  return name.back() - 'x';
}

/// %warpid and %smid are left out: they name hardware, and may change while a thread runs.
bool is_uniform_special(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"%ntid",
                                            "%ctaid",
                                            "%nctaid",
                                            "%nwarpid",
                                            "%nsmid",
                                            "%gridid",
                                            "%envreg",
                                            "%cluster",
                                            "%ncluster",
                                            "%is_explicit_cluster",
                                            "%total_smem_size",
                                            "%aggr_smem_size",
                                            "%dynamic_smem_size"};
  return std::any_of(std::begin(kPrefixes), std::end(kPrefixes), [&](auto prefix) { return name.starts_with(prefix); });
}

std::optional<std::uint64_t> argument_bits(const Seed& seed, const Launch& launch) {
  if (seed.kind != Seed::Kind::kArgument || seed.argument >= launch.arguments.size()) return std::nullopt;
  const Argument& argument = launch.arguments[seed.argument];
  if (seed.bytes > 8 || seed.value + seed.bytes > argument.size()) return std::nullopt;
  std::uint64_t bits = 0;
  for (std::uint32_t i = seed.bytes; i-- > 0;) {
    const std::optional<std::uint8_t> byte = argument[seed.value + i];
    if (!byte) return std::nullopt;
    bits = (bits << 8U) | *byte;
  }
  return bits;
}

const Pointer* pointer_of(const Seed& seed, const Launch& launch) {
  if (seed.kind != Seed::Kind::kArgument || seed.bytes != 8) return nullptr;
  const auto found = std::find_if(launch.pointers.begin(), launch.pointers.end(), [&](const Pointer& pointer) {
    return pointer.argument == seed.argument && pointer.position == seed.value;
  });
  return found == launch.pointers.end() ? nullptr : &*found;
}

bool is_shared_size(const Seed& seed) { return seed.special == "%dynamic_smem_size"; }

std::optional<std::uint64_t> lane_special(std::string_view name, std::uint32_t lane) {
  const std::uint32_t own = 1U << lane;
  if (name == "%laneid") return lane;
  if (name == "%lanemask_eq") return own;
  if (name == "%lanemask_lt") return own - 1;
  if (name == "%lanemask_le") return own | (own - 1);
  if (name == "%lanemask_ge") return ~(own - 1);
  if (name == "%lanemask_gt") return ~(own | (own - 1));
  return std::nullopt;
}

Value thread_index(const Launch& launch, std::size_t axis) {
  if (launch.block[axis] == 1) return Value::constant(0);
  auto offsets =
      std::make_shared<Offsets>(Offsets{std::vector<std::uint64_t>(threads_of(launch)), launch.block[axis] - 1});
  auto next = offsets->of_thread.begin();
  for (std::uint64_t z = 0; z < launch.block[2]; ++z) {
    for (std::uint64_t y = 0; y < launch.block[1]; ++y, next += launch.block[0]) {
      if (axis == 0) {
        std::iota(next, next + launch.block[0], 0);
      } else {
        std::fill_n(next, launch.block[0], axis == 1 ? y : z);
      }
    }
  }
  return {.kind = Value::Kind::kKnown, .offsets = std::move(offsets)};
}

std::optional<Value> launch_value(const Seed& seed, const Launch& launch) {
  if (seed.kind == Seed::Kind::kConstant) return std::nullopt;
  if (const auto bits = argument_bits(seed, launch)) return Value::constant(*bits);
  if (is_shared_size(seed) && launch.shared_bytes) return Value::constant(*launch.shared_bytes);
  if (const auto axis = axis_of(seed, "%ntid")) return Value::constant(launch.block[*axis]);
  if (const auto axis = axis_of(seed, "%nctaid"); axis && launch.grid[*axis] > 0)
    return Value::constant(launch.grid[*axis]);
  if (const auto axis = axis_of(seed, "%tid")) return thread_index(launch, *axis);
  if (!lane_special(seed.special, 0)) return std::nullopt;
  std::vector<std::uint64_t> values(threads_of(launch));
  for (std::uint32_t t = 0; t < values.size(); ++t) values[t] = lane_special(seed.special, t % kWarpSize).value_or(0);
  return Value::per_thread(std::move(values));
}

}  // namespace

BlockRange blocks_of(const Launch& launch) {
  BlockRange blocks;
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
    blocks.further[axis] = std::max(launch.grid[axis], 1U) - 1;
  return blocks;
}

std::vector<Value> initial_registers(const Program& program) {
  std::vector<Value> registers(program.registers);
  for (const Seed& seed : program.seeds) {
    const bool uniform = seed.kind == Seed::Kind::kArgument || is_uniform_special(seed.special);
    registers[seed.reg] =
        seed.kind == Seed::Kind::kConstant ? Value::constant(seed.value) : Value::unknown(uniform, seed.site);
  }
  return registers;
}

std::vector<Value> initial_registers(const Program& program, const Launch& launch) {
  std::vector<Value> registers = initial_registers(program);
  std::map<std::uint32_t, std::shared_ptr<const Term>> addresses;
  for (const Seed& seed : program.seeds) {
    if (const Pointer* pointer = pointer_of(seed, launch)) {
      std::shared_ptr<const Term>& address = addresses[pointer->buffer];
      if (!address) address = std::make_shared<Term>(Term{.site = seed.site});
      registers[seed.reg] = Value::constant(pointer->offset);
      registers[seed.reg].set_term(address, 1);
    } else if (std::optional<Value> value = launch_value(seed, launch)) {
      registers[seed.reg] = *std::move(value);
    }
  }
  return registers;
}

std::vector<Value> with_block_index(const Program& program, std::vector<Value> registers, const ptx::Extent& first) {
  for (const Seed& seed : program.seeds) {
    if (const auto axis = axis_of(seed, "%ctaid")) {
      registers[seed.reg] = Value::constant(first[*axis]);
      registers[seed.reg].slopes[*axis] = 1;
    }
  }
  return registers;
}

bool reads_open_axis(const Program& program, const Launch& launch) {
  return std::any_of(program.seeds.begin(), program.seeds.end(), [&](const Seed& seed) {
    const auto axis = axis_of(seed, "%ctaid");
    return axis && launch.grid[*axis] == 0;
  });
}

std::vector<std::uint64_t> launch_key(const Program& program, const Launch& launch) {
  std::vector<std::uint64_t> key;
  key.reserve(launch.block.size() + 2 * program.seeds.size());
  key.assign(launch.block.begin(), launch.block.end());
  for (const Seed& seed : program.seeds) {
    if (seed.kind == Seed::Kind::kConstant) continue;
    if (is_shared_size(seed)) key.insert(key.end(), {launch.shared_bytes ? 1U : 0U, launch.shared_bytes.value_or(0)});
    if (const Pointer* pointer = pointer_of(seed, launch)) {
      key.insert(key.end(), {std::uint64_t{2} + pointer->buffer, pointer->offset});
    } else if (seed.kind == Seed::Kind::kArgument) {
      const auto bits = argument_bits(seed, launch);
      key.insert(key.end(), {bits ? 1U : 0U, bits.value_or(0)});
    }
    for (const auto axis : {axis_of(seed, "%ctaid"), axis_of(seed, "%nctaid")}) {
      if (axis) key.push_back(launch.grid[*axis]);
    }
  }
  return key;
}

}  // namespace ptxtune::gate
