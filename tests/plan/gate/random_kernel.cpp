#include "random_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ptxtune::gate {
namespace {

using U32 = std::uint32_t;

// %r0 to %r4 start as the thread and block indices and the argument; in the PTX, others count loops.
constexpr U32 kVariables = 5;
constexpr int kDeepest = 3;
constexpr U32 kConstants[] = {1, 2, 3, 4, 7, 8, 31, 32, 33, 64, 100, 256, 0x4000'0000, 0xFFFF'FFE0, 0xFFFF'FFFF};

std::int64_t as_signed(U32 bits) { return static_cast<std::int32_t>(bits); }

struct Operation {
  const char* mnemonic;
  U32 (*apply)(U32, U32);
  bool needs_constant = false;
};

constexpr Operation kOperations[] = {
    {"add.s32", [](U32 a, U32 b) { return a + b; }},
    {"sub.s32", [](U32 a, U32 b) { return a - b; }},
    {"mul.lo.s32", [](U32 a, U32 b) { return a * b; }},
    {"mul.hi.s32", [](U32 a, U32 b) { return static_cast<U32>((as_signed(a) * as_signed(b)) >> 32); }},
    {"mul.hi.u32", [](U32 a, U32 b) { return static_cast<U32>((std::uint64_t{a} * b) >> 32U); }},
    {"and.b32", [](U32 a, U32 b) { return a & b; }},
    {"or.b32", [](U32 a, U32 b) { return a | b; }},
    {"xor.b32", [](U32 a, U32 b) { return a ^ b; }},
    {"min.s32", [](U32 a, U32 b) { return as_signed(a) < as_signed(b) ? a : b; }},
    {"max.u32", [](U32 a, U32 b) { return std::max(a, b); }},
    {"shl.b32", [](U32 a, U32 b) { return b > 31 ? 0 : a << b; }},
    {"shr.u32", [](U32 a, U32 b) { return b > 31 ? 0 : a >> b; }},
    {"shr.s32", [](U32 a, U32 b) { return static_cast<U32>(as_signed(a) >> std::min(b, 31U)); }},
    {"div.s32", [](U32 a, U32 b) { return static_cast<U32>(as_signed(a) / as_signed(b)); }, true},
    {"rem.u32", [](U32 a, U32 b) { return a % b; }, true}};

constexpr Operation kComparisons[] = {{"lt.s32", [](U32 a, U32 b) -> U32 { return as_signed(a) < as_signed(b); }},
                                      {"ge.u32", [](U32 a, U32 b) -> U32 { return a >= b; }},
                                      {"le.s32", [](U32 a, U32 b) -> U32 { return as_signed(a) <= as_signed(b); }},
                                      {"eq.s32", [](U32 a, U32 b) -> U32 { return a == b; }},
                                      {"ne.s32", [](U32 a, U32 b) -> U32 { return a != b; }}};

U32 top_bit(U32 bits) {
  U32 position = 31;
  while (position != ~0U && (bits >> position) == 0) --position;
  return position;
}

std::int64_t signed24(U32 bits) { return as_signed(bits << 8U) / 256; }
U32 funnel_left(U32 a, U32 b, U32 n) { return n == 0 ? b : n == 32 ? a : b << n | a >> (32 - n); }

U32 permute(U32 a, U32 b, U32 c) {
  U32 result = 0;
  for (U32 i = 0; i < 4; ++i) {
    const U32 selector = c >> (4 * i);
    const auto byte = static_cast<std::int8_t>(((selector & 4U) != 0 ? b : a) >> (selector % 4 * 8));
    result |= U32{static_cast<std::uint8_t>((selector & 8U) != 0 ? byte >> 7 : byte)} << (8 * i);
  }
  return result;
}

U32 look_up(U32 a, U32 b, U32 c, U32 table) {
  U32 result = 0;
  for (U32 i = 0; i < 32; ++i) result |= (table >> ((a >> i) % 2 * 4 + (b >> i) % 2 * 2 + (c >> i) % 2)) % 2 << i;
  return result;
}

/// The form takes the target, three sources and a table of eight bits.
struct BitOperation {
  const char* form;
  U32 (*apply)(U32, U32, U32, U32);
};

constexpr BitOperation kBitOperations[] = {
    {"bfind.u32 {}, {}", [](U32 a, U32, U32, U32) { return top_bit(a); }},
    {"bfind.s32 {}, {}", [](U32 a, U32, U32, U32) { return top_bit(as_signed(a) < 0 ? ~a : a); }},
    {"bfind.shiftamt.u32 {}, {}", [](U32 a, U32, U32, U32) { return a == 0 ? ~0U : 31 - top_bit(a); }},
    {"mul24.lo.u32 {}, {}, {}", [](U32 a, U32 b, U32, U32) { return (a & 0xFF'FFFFU) * (b & 0xFF'FFFFU); }},
    {"mul24.hi.s32 {}, {}, {}",
     [](U32 a, U32 b, U32, U32) { return static_cast<U32>(signed24(a) * signed24(b) >> 16); }},
    {"mad24.lo.s32 {}, {}, {}, {}",
     [](U32 a, U32 b, U32 c, U32) { return static_cast<U32>(signed24(a) * signed24(b)) + c; }},
    {"shf.l.wrap.b32 {}, {}, {}, {}", [](U32 a, U32 b, U32 c, U32) { return funnel_left(a, b, c % 32); }},
    {"shf.l.clamp.b32 {}, {}, {}, {}", [](U32 a, U32 b, U32 c, U32) { return funnel_left(a, b, std::min(c, 32U)); }},
    {"shf.r.wrap.b32 {}, {}, {}, {}", [](U32 a, U32 b, U32 c, U32) { return funnel_left(a, b, 32 - c % 32); }},
    {"shf.r.clamp.b32 {}, {}, {}, {}",
     [](U32 a, U32 b, U32 c, U32) { return funnel_left(a, b, 32 - std::min(c, 32U)); }},
    {"prmt.b32 {}, {}, {}, {}", [](U32 a, U32 b, U32 c, U32) { return permute(a, b, c); }},
    {"lop3.b32 {}, {}, {}, {}, {}", look_up},
    {"set.lt.u32.s32 {}, {}, {}", [](U32 a, U32 b, U32, U32) { return as_signed(a) < as_signed(b) ? ~0U : 0; }},
    {"set.hs.f32.u32 {}, {}, {}", [](U32 a, U32 b, U32, U32) { return a >= b ? 0x3F80'0000U : 0; }},
    {"mov.u32 {}, %dynamic_smem_size", [](U32, U32, U32, U32) { return RandomKernel::kSharedBytes; }}};

constexpr Operation kDivisions[] = {
    {"div.u32", [](U32 a, U32 b) { return a / b; }},
    {"div.s32", [](U32 a, U32 b) { return static_cast<U32>(as_signed(a) / as_signed(b)); }},
    {"rem.s32", [](U32 a, U32 b) { return static_cast<U32>(as_signed(a) % as_signed(b)); }},
    {"rem.u32", [](U32 a, U32 b) { return a % b; }}};

}  // namespace

RandomKernel::RandomKernel(U32 seed, Style style) : random_(seed), style_(style) {
  ptx_ = R"(.version 8.0
.target sm_80
.entry k(.param .u32 n, .param .u64 buffer) {
.reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .pred %p;
mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.x; mov.u32 %r3, %ctaid.y; ld.param.u32 %r4, [n];
ld.param.u64 %rd0, [buffer]; cvta.to.global.u64 %rd0, %rd0;
)";
  body_ = style == Style::kTiled ? tiling() : sequence(0, 0);
  ptx_ += "st.global.u32 [0], %r0;\n}\n";
}

bool RandomKernel::is_safe(const Launch& launch, U32 argument, U32 memory) const {
  for (U32 block = 0; block < launch.grid[0] * launch.grid[1]; ++block) {
    std::vector<U32> first_trace;
    for (U32 t = 0; t < launch.block[0] * launch.block[1]; ++t) {
      Thread thread{
          {t % launch.block[0], t / launch.block[0], block % launch.grid[0], block / launch.grid[0], argument}, memory};
      body_(thread);
      if (t == 0) first_trace = thread.trace;
      if (thread.trace != first_trace) return false;
    }
  }
  return true;
}

RandomKernel::Statement RandomKernel::sequence(int depth, U32 loop_end) {
  std::vector<Statement> statements;
  for (U32 left = (depth == 0 ? 5 : 1) + pick(3); left > 0; --left) statements.push_back(statement(depth, loop_end));
  return [statements](Thread& thread) {
    for (const Statement& next : statements) {
      if (const Flow flow = next(thread); flow != Flow::kOn) return flow;
    }
    return Flow::kOn;
  };
}

RandomKernel::Statement RandomKernel::statement(int depth, U32 loop_end) {
  const bool hard = style_ == Style::kHard;
  const U32 kind = pick(16);
  if (kind < 3 && depth < kDeepest) return choice(depth + 1, loop_end);
  if (kind < 5 && depth < kDeepest) return loop(depth + 1);
  if (kind < 7 && depth > 0) return barrier();
  if (kind == 7 && (loop_end > 0 || hard)) {
    const Condition holds = condition();
    const Flow flow = loop_end > 0 && (!hard || pick(2) == 0) ? Flow::kBreak : Flow::kReturn;
    ptx_ += flow == Flow::kBreak ? fmt::format("@%p bra L{};\n", loop_end) : "@%p ret;\n";
    return [=](Thread& thread) { return holds(thread) ? flow : Flow::kOn; };
  }
  if (kind > 13) return bit_assignment();
  if (kind != 8 || !hard) return assignment();
  const U32 target = pick(kVariables);
  const U32 address = pick(kVariables);
  ptx_ += fmt::format("ld.global.nc.u32 %r{}, [%r{}];\n", target, address);
  return [=](Thread& thread) {
    thread.registers[target] = (thread.registers[address] + 1) * thread.memory % 67;
    return Flow::kOn;
  };
}

RandomKernel::Statement RandomKernel::barrier() {
  ptx_ += "bar.sync 0;\n";
  return [site = ++labels_ + 1000](Thread& thread) {
    thread.trace.push_back(site);
    thread.trace.insert(thread.trace.end(), thread.iterations.begin(), thread.iterations.end());
    return Flow::kOn;
  };
}

RandomKernel::Statement RandomKernel::tiling() {
  const U32 step = pick(9) - 2;
  const U32 row_step = pick(3) * 50;
  const U32 thread_step = pick(3);
  const U32 start = pick(4) == 0 ? kConstants[pick(std::size(kConstants))] : 0;
  ptx_ += fmt::format("mad.lo.s32 %r2, %r2, {}, {}; mad.lo.s32 %r2, %r3, {}, %r2; mad.lo.s32 %r2, %r0, {}, %r2;\n",
                      step, start, row_step, thread_step);
  const Operation division = kDivisions[pick(std::size(kDivisions))];
  const U32 divisor = 2 + pick(40);
  const U32 scale = pick(4) == 0 ? 0U - divisor : pick(9) - 3;
  const U32 added = pick(kVariables);
  ptx_ += fmt::format("{} %r3, %r2, {}; mad.lo.s32 %r4, %r3, {}, %r{};\n", division.mnemonic, divisor, scale, added);
  std::vector<Statement> steps;
  for (U32 left = pick(3); left > 0; --left) steps.push_back(assignment());
  const Condition first = condition();
  const U32 end = ++labels_;
  ptx_ += fmt::format("@%p bra L{};\n", end);
  const Condition second = condition();
  ptx_ += "@%p ";
  const Statement meet = barrier();
  ptx_ += fmt::format("L{}:\n", end);
  return [=](Thread& thread) {
    std::vector<U32>& r = thread.registers;
    r[2] = r[2] * step + start + r[3] * row_step + r[0] * thread_step;
    r[3] = division.apply(r[2], divisor);
    r[4] = r[3] * scale + r[added];
    for (const Statement& next : steps) next(thread);
    return !first(thread) && second(thread) ? meet(thread) : Flow::kOn;
  };
}

RandomKernel::Statement RandomKernel::bit_assignment() {
  const BitOperation operation = kBitOperations[pick(std::size(kBitOperations))];
  const U32 target = pick(kVariables);
  const U32 a = pick(kVariables);
  const U32 b = pick(kVariables);
  const bool is_constant = pick(2) == 0;
  const U32 c = is_constant ? pick(pick(2) == 0 ? 40 : 0x10000) : pick(kVariables);
  const U32 table = pick(256);
  const auto name = [](U32 variable) { return fmt::format("%r{}", variable); };
  ptx_ += fmt::format(fmt::runtime(operation.form), name(target), name(a), name(b),
                      is_constant ? std::to_string(c) : name(c), table) +
          ";\n";
  return [=](Thread& thread) {
    std::vector<U32>& r = thread.registers;
    r[target] = operation.apply(r[a], r[b], is_constant ? c : r[c], table);
    return Flow::kOn;
  };
}

RandomKernel::Statement RandomKernel::assignment() {
  const Operation operation = kOperations[pick(std::size(kOperations))];
  const U32 target = pick(kVariables);
  const U32 left = pick(kVariables);
  const bool is_constant = operation.needs_constant || pick(2) == 0;
  const U32 right = is_constant ? kConstants[pick(std::size(kConstants))] : pick(kVariables);
  ptx_ += fmt::format("{} %r{}, %r{}, {}{};\n", operation.mnemonic, target, left, is_constant ? "" : "%r", right);
  return [=](Thread& thread) {
    thread.registers[target] = operation.apply(thread.registers[left], is_constant ? right : thread.registers[right]);
    return Flow::kOn;
  };
}

RandomKernel::Condition RandomKernel::pointer_condition() {
  const U32 left = pick(kVariables);
  const U32 right = pick(kVariables);
  const std::int64_t shift = std::int64_t{pick(9)} * 4 - 16;
  const U32 kind = pick(3);
  ptx_ += fmt::format("mad.wide.u32 %rd1, %r{}, 4, %rd0; mad.wide.u32 %rd2, %r{}, 4, %rd0; add.s64 %rd2, %rd2, {};\n",
                      left, right, shift);
  constexpr const char* kTests[] = {"setp.lt.u64 %p, %rd1, %rd2;\n", "setp.eq.u64 %p, %rd1, %rd2;\n",
                                    "sub.s64 %rd3, %rd1, %rd2; setp.gt.s64 %p, %rd3, 0;\n"};
  ptx_ += kTests[kind];
  return [=](const Thread& thread) {
    constexpr std::int64_t kBuffer = 0x7F00'FFFF'FF00;
    const std::int64_t a = kBuffer + std::int64_t{thread.registers[left]} * 4;
    const std::int64_t b = kBuffer + std::int64_t{thread.registers[right]} * 4 + shift;
    return kind == 0 ? a < b : kind == 1 ? a == b : a > b;
  };
}

RandomKernel::Condition RandomKernel::condition() {
  if (pick(6) == 0) return pointer_condition();
  const Operation comparison = kComparisons[pick(std::size(kComparisons))];
  const U32 left = pick(kVariables);
  const bool is_constant = pick(2) == 0;
  const U32 right = is_constant ? kConstants[pick(std::size(kConstants))] : pick(kVariables);
  ptx_ += fmt::format("setp.{} %p, %r{}, {}{};\n", comparison.mnemonic, left, is_constant ? "" : "%r", right);
  return [=](const Thread& thread) {
    return comparison.apply(thread.registers[left], is_constant ? right : thread.registers[right]) != 0;
  };
}

RandomKernel::Statement RandomKernel::choice(int depth, U32 loop_end) {
  const U32 otherwise = ++labels_;
  const U32 end = ++labels_;
  const Condition holds = condition();
  ptx_ += fmt::format("@!%p bra L{};\n", otherwise);
  const Statement first = sequence(depth, loop_end);
  ptx_ += fmt::format("bra L{};\nL{}:\n", end, otherwise);
  const Statement second = sequence(depth, loop_end);
  ptx_ += fmt::format("L{}:\n", end);
  return [=](Thread& thread) { return holds(thread) ? first(thread) : second(thread); };
}

RandomKernel::Statement RandomKernel::loop(int depth) {
  const U32 head = ++labels_;
  const U32 end = ++labels_;
  const U32 counter = kVariables + depth;
  const U32 source = pick(kVariables);
  ptx_ += fmt::format("and.b32 %r{0}, %r{1}, 3;\nL{2}: setp.eq.u32 %p, %r{0}, 0;\n@%p bra L{3};\n", counter, source,
                      head, end);
  const Statement body = sequence(depth, end);
  ptx_ += fmt::format("sub.u32 %r{0}, %r{0}, 1;\nbra L{1};\nL{2}:\n", counter, head, end);
  return [=](Thread& thread) {
    Flow flow = Flow::kOn;
    thread.iterations.push_back(0);
    for (U32 left = thread.registers[source] % 4; left > 0 && flow == Flow::kOn; --left, ++thread.iterations.back()) {
      flow = body(thread);
    }
    thread.iterations.pop_back();
    return flow == Flow::kReturn ? flow : Flow::kOn;
  };
}

}  // namespace ptxtune::gate
