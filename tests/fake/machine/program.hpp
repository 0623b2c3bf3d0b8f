#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ptx_reader/module.hpp"

namespace ptxtune::fake {

inline constexpr unsigned kLanes = 32;
/// A bit for each lane. A predicate register is one.
using Mask = std::uint32_t;
inline constexpr Mask kAllLanes = ~Mask{0};
/// A register in every lane. Bits above the width that was written mean nothing: readers cut them off.
using Row = std::array<std::uint64_t, kLanes>;
/// Indexes a warp's rows, or its predicates.
using Slot = std::uint32_t;
inline constexpr Slot kTruePredicate = 0;
inline constexpr Slot kFalsePredicate = 1;
inline constexpr Slot kSinkPredicate = 2;
inline constexpr Slot kCarryPredicate = 3;

class Warp;
struct Op;
/// Carries out an operation in the given lanes.
using Handler = void (*)(Warp&, const Op&, Mask);
using Combiner = std::uint64_t (*)(std::uint64_t, std::uint64_t, std::uint64_t);

/// One step of the interpreter. A PTX instruction becomes one or a few.
struct Op {
  Handler run = nullptr;
  Slot guard = kTruePredicate;
  Mask guard_flip = 0;
  Slot out = 0;
  std::array<Slot, 4> in{};
  std::uint32_t cycles = 0;
  std::int64_t immediate = 0;   ///< An address's offset, a branch's target, or an index into a table of Program.
  std::uint32_t mode = 0;       ///< The handler's own.
  std::array<Slot, 4> parts{};  ///< A vector's registers, or further results.
  std::uint32_t line = 0;       ///< In the PTX text.
  Handler inner = nullptr;      ///< What a wrapping `run` goes on to.
  Combiner combine = nullptr;   ///< For atomics and reductions.
};

/// Where a call's argument or result is: in a register, or in the function's frame of local memory.
struct Place {
  bool in_register = false;
  std::uint32_t at = 0;
  std::uint32_t bytes = 0;
};

struct Routine {
  std::uint32_t function = 0;  ///< Its index in the module.
  std::uint32_t start = 0;
  Slot frame = 0;  ///< Holds the local address of its frame.
  std::uint32_t frame_bytes = 0;
  std::vector<Place> parameters;
  std::vector<Place> results;
  std::array<Slot, 2> rows{};  ///< The half-open ranges that a recursive call must save.
  std::array<Slot, 2> predicates{};
};

struct CallSite {
  Slot frame = 0;
  std::vector<Place> arguments;
  std::vector<Place> results;
};

struct ConstantRow {
  Slot slot = 0;
  std::uint64_t value = 0;  ///< For the address of a module's variable, its index.
};

using SpecialReader = std::uint64_t (*)(const Warp&, unsigned lane);
struct SpecialRow {
  Slot slot = 0;
  SpecialReader read = nullptr;
};

/// A kernel and the functions that it calls, decoded.
struct Program {
  std::string name;
  ptx::Directives directives;
  std::vector<Place> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t shared_bytes = 0;          ///< Static.
  std::uint32_t dynamic_shared_start = 0;  ///< From the start of static shared memory.
  std::uint32_t local_bytes = 0;           ///< With room for calls.
  std::vector<Op> ops;
  std::vector<Routine> routines;  ///< Callees first; the kernel is last.
  std::vector<CallSite> calls;
  std::vector<std::vector<std::uint32_t>> jump_tables;
  Slot row_count = 0;
  Slot predicate_count = kCarryPredicate + 1;
  std::vector<ConstantRow> constants;
  std::vector<ConstantRow> variables;
  std::vector<SpecialRow> specials;
};

/// The generic address of offset 0 in each space that is not global. Constant memory is global memory here.
inline constexpr std::uint64_t kSharedWindow = std::uint64_t{0x7e01} << 32U;
inline constexpr std::uint64_t kLocalWindow = std::uint64_t{0x7e02} << 32U;
inline constexpr std::uint64_t kParameterWindow = std::uint64_t{0x7e03} << 32U;
/// A function's address is this plus its index in the module.
inline constexpr std::uint64_t kFunctionWindow = std::uint64_t{0x7e04} << 32U;
/// The system keeps the first kilobyte of a block's shared memory.
inline constexpr std::uint32_t kSharedStart = 1024;
/// A shared address holds, from this bit up, 0 for the block's own memory or one more than a rank in the cluster.
inline constexpr unsigned kRankShift = 24;

}  // namespace ptxtune::fake
