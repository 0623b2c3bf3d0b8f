#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// A PTX module's syntax tree. Scopes are flattened and every name is resolved to an index, so a register, label or
/// variable that shadows another is simply a different one. Every string_view points into `Module::text`.
namespace ptxtune::ptx {

enum class Space : std::uint8_t { kReg, kParam, kLocal, kShared, kConst, kGlobal, kTex };

/// Bytes in a type named without its dot, such as "u32", "f16x2" or "pred" (1); 0 when the word is not a type.
std::uint32_t type_bytes(std::string_view type);

struct Operand {
  enum class Kind : std::uint8_t {
    kRegister,    ///< `Function::registers[index]`.
    kSpecial,     ///< A register that the machine defines; `name` is "%tid.x", "%laneid", "%envreg1".
    kInteger,     ///< `value`, with constant expressions and WARP_SZ folded.
    kFloat32,     ///< `value` holds the bits of a 0f literal.
    kFloat64,     ///< `value` holds the bits of a 0d or decimal literal.
    kParameter,   ///< `Function::parameters[index]`, plus `value` bytes; likewise the next three.
    kResult,      ///< `Function::results[index]`.
    kLocal,       ///< `Function::variables[index]`, in whichever state space.
    kGlobal,      ///< `Module::variables[index]`, in whichever state space.
    kFunction,    ///< `Module::functions[index]`.
    kLabel,       ///< `Function::instructions[index]`; the index may be one past the last.
    kTargetList,  ///< `Function::target_lists[index]`: a .branchtargets, .calltargets or .callprototype.
    kAddress,     ///< [items[0] + value]. items[0] is a register, a variable, or the integer 0. Textures have more,
                  ///< and so has a[r + 1], whose items[1] is a register that counts elements.
    kVector,      ///< {items...}; also a whole vector register, by its parts.
    kList,        ///< (items...), the results or arguments of a call.
    kPair,        ///< items[0]|items[1].
    kSink,        ///< _
  };
  Kind kind = Kind::kSink;
  bool negated = false;  ///< !p, or -r in a video instruction.
  std::uint32_t index = 0;
  std::int64_t value = 0;     ///< For a register written "%r1+4", the 4.
  std::string_view name;      ///< As written, for anything that has a name.
  std::string_view selector;  ///< "b0" or "h1" after a register in a video instruction.
  std::vector<Operand> items;
};

/// From the last .loc; line 0 when there was none. For inlined code, the place that it was inlined at, outermost.
struct SourceLine {
  std::uint32_t file = 0;  ///< A `SourceFile::number`.
  std::uint32_t line = 0;
};

struct Guard {
  std::uint32_t reg = 0;
  bool negated = false;
};

struct Instruction {
  std::string_view mnemonic;                ///< "ld.global.v2.f32".
  std::string_view opcode;                  ///< "ld".
  std::vector<std::string_view> modifiers;  ///< "global", "v2", "f32"; "shared::cta" is one.
  std::optional<Guard> guard;
  std::vector<Operand> operands;
  std::uint32_t line = 0;  ///< In the PTX text.
  SourceLine source;

  [[nodiscard]] bool has(std::string_view modifier) const;
};

/// An address inside an initialiser, which a loader fills in.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t bytes = 8;
  std::uint32_t shift = 0;  ///< Bits to drop first: 8 for 0xFF00(x).
  bool generic = false;     ///< generic(x).
  Operand target;           ///< kGlobal, kLocal or kFunction, with its offset in `value`.
};

struct Variable {
  std::string_view name;
  Space space = Space::kGlobal;
  std::string_view type;    ///< "b8"; of one scalar.
  std::uint64_t bytes = 0;  ///< 0 for an array without a size, such as dynamic shared memory.
  std::uint32_t align = 1;
  bool is_extern = false;
  std::optional<std::uint32_t> reg;   ///< For a .reg parameter or result, the register that stands for it.
  std::vector<std::uint8_t> initial;  ///< Little-endian; the bytes after it are zero.
  std::vector<Relocation> relocations;
};

/// Only registers that are used exist. Each part of a vector register is one.
struct Register {
  std::string_view name;
  std::string_view type;
};

using Extent = std::array<std::uint32_t, 3>;

/// A function's performance directives; dimensions left out are 1.
struct Directives {
  std::optional<Extent> max_threads;       ///< .maxntid, which bounds only the product.
  std::optional<Extent> required_threads;  ///< .reqntid
  std::optional<Extent> required_cluster;  ///< .reqnctapercluster
  std::optional<std::uint32_t> max_cluster_rank;
  std::optional<std::uint32_t> min_blocks_per_sm;
  std::optional<std::uint32_t> max_registers;
  bool explicit_cluster = false;
  bool blocks_are_clusters = false;  ///< A launch's grid counts clusters of `required_cluster`, not blocks.
  bool no_return = false;
};

struct Function {
  std::string_view name;
  bool is_entry = false;
  bool has_body = false;  ///< False for one that is only declared, such as vprintf.
  std::uint32_t line = 0;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  std::vector<Variable> variables;  ///< Declared in the body: .local, .shared, and the .param of call sequences.
  std::vector<Register> registers;
  std::vector<Instruction> instructions;
  std::vector<std::vector<Operand>> target_lists;  ///< Of kLabel or kFunction; empty for a prototype.
  Directives directives;
};

struct SourceFile {
  std::uint32_t number = 0;
  std::string_view path;
};

struct Module {
  std::shared_ptr<const std::string> text;
  int version_major = 0;
  int version_minor = 0;
  std::string_view target;  ///< "sm_90a".
  std::uint32_t address_bits = 32;
  std::vector<SourceFile> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;

  /// Null when there is none.
  [[nodiscard]] const Function* find_function(std::string_view name) const;
};

/// Throws InputError naming `origin` and the line. Opcodes and modifiers are not judged: any word is taken.
Module parse_module(std::string text, std::string_view origin);

}  // namespace ptxtune::ptx
