#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "gate/allowance.hpp"
#include "ptx_reader/module.hpp"

/// A kernel as the gate reads it: one graph with its calls inlined, over a few primitive operations.
namespace ptxtune::gate {

using Reg = std::uint32_t;
using NodeId = std::uint32_t;
/// The instruction that something came from.
using Site = const ptx::Instruction*;

inline constexpr Reg kNoReg = std::numeric_limits<Reg>::max();

/// How an operation reads its inputs. Bits of a register above that width mean nothing.
struct Type {
  std::uint8_t bits = 64;
  bool is_signed = false;
};
inline constexpr Type kPredicate{1, false};
inline constexpr Type kWord{32, false};
inline constexpr Type kSignedLong{64, true};

enum class Code : std::uint8_t {
  kCopy,
  kExtend,
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyHigh,
  kDivide,
  kRemainder,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kLess,
  kEqual,
  kCountOnes,
  kLeadingZeros,
  kReverseBits,
  kPermuteBytes,  ///< Eight bytes, and the selectors of `prmt`.
  kFloatLess,
  kFloatEqual,
  kToFloat32,
  kToFloat64,
  kWidenFloat,
  kSelect,  ///< if_true, if_false, predicate.
  kPure,    ///< Not computed, but equal inputs give equal results.
  kOpaque,  ///< May be anything in any thread.

  // Across threads. The first input is the value; for a warp's, the last is the mask of its members.
  kShuffleIndex,  ///< value, lane, clamp, members; likewise the next three.
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kWarpSum,
  kWarpMin,
  kWarpMax,
  kBallot,
  kBlockSum,
  kBlockMin,
  kBlockMax,

  // Barriers, which have no result.
  kSync,  ///< The barrier's number, then its thread count if it has one; likewise the next.
  kArrive,
  kClusterSync,
  kHiddenSync,  ///< A call that is not followed, and may hold a barrier or end the thread.
};

inline bool is_barrier(Code code) { return code >= Code::kSync; }
inline bool is_collective(Code code) { return code >= Code::kShuffleIndex && !is_barrier(code); }

struct Op {
  Code code = Code::kOpaque;
  Type type;
  bool aligned = false;  ///< A barrier that its threads must reach at this same instruction.
  Reg result = kNoReg;
  std::vector<Reg> inputs;
  Site site = nullptr;
};

/// A basic block; "block" is kept for blocks of threads.
struct Node {
  std::vector<Op> ops;
  Reg condition = kNoReg;
  std::array<NodeId, 2> next{};  ///< When false and when true; the same twice without a condition.
  Site branch = nullptr;
  NodeId join = 0;            ///< The first node that every path from here passes.
  bool works = false;         ///< Has an effect outside the thread.
  bool traps = false;         ///< Aborts the launch.
  bool only_returns = false;  ///< No node from here on works.
};

/// A register that has its value before the kernel starts.
struct Seed {
  enum class Kind : std::uint8_t { kConstant, kSpecial, kArgument };
  Kind kind = Kind::kConstant;
  Reg reg = 0;
  std::uint64_t value = 0;  ///< A constant, or the offset into an argument.
  std::uint32_t argument = 0;
  std::uint32_t bytes = 0;
  std::string_view special;
  Site site = nullptr;
};

struct Program {
  std::vector<Node> nodes;
  NodeId entry = 0;
  NodeId exit = 0;
  Reg registers = 0;
  std::vector<Seed> seeds;
  Allowance allowance;  ///< For lower() and slice() together.
};

/// Throws InputError for an instruction whose operands make no sense.
Program lower(const ptx::Module& module, const ptx::Function& entry);

/// Keeps the barriers and what decides who reaches them. Nodes come out in the order of order_nodes().
Program slice(Program program);

}  // namespace ptxtune::gate
