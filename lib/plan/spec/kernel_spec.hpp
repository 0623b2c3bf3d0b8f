#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/expression.hpp"
#include "formats/plan.hpp"
#include "spec/compile_commands.hpp"
#include "spec/place.hpp"

/// A user's kernel as a spec describes it, before any configuration is chosen. Paths are already resolved.
namespace ptxtune::spec {

/// A number, or an expression over the constants and dimensions.
struct Formula {
  expr::Expression expression{std::int64_t{0}};
  Place place;
  bool is_real = false;  ///< It is worked out in floats.
};

/// What a formula may call the number of the GPU's SMs, where the runner can work it out and no constant has this name.
inline constexpr std::string_view kSmCount = "sm_count";

inline Formula literal(std::int64_t number, const Place& place = {}) { return {expr::Expression(number), place}; }

using Shape = std::array<Formula, 3>;

/// CUDA C++, or PTX. It is not opened until it is compiled.
struct SourceSpec {
  std::filesystem::path file;
  bool is_ptx = false;
  std::vector<std::string> options;
  std::string preamble;                            ///< Generated source that is put before the file.
  std::filesystem::path cubin;                     ///< Beside PTX, or empty.
  std::filesystem::path compile_commands;          ///< Its project's flags come from there, unless this is empty.
  ProjectFlags project;                            ///< Those flags, once the blueprint has read them.
  std::optional<std::vector<std::string>> macros;  ///< The only dimensions that are macros.
  Place place;
};

/// Elements from an array file (arrays/array_file.hpp) or, when `file` is empty, these little-endian bytes.
struct DataSpec {
  std::filesystem::path file;
  std::string key;  ///< Which of its arrays, where it holds several.
  std::string bytes;
  Place place;
};

struct ScalarSpec {
  ElementType type = ElementType::kI32;
  std::variant<Bits, Formula> value;
};

/// A buffer's address. As a symbol's value, its initial contents.
struct AddressSpec {
  std::string buffer;
  Formula offset;  ///< In elements.
};

struct TensorMapSpec {
  std::vector<Formula> box;
  std::vector<Formula> strides;
  Formula swizzle;
  Formula interleave;
  Formula l2_promotion;
  TensorMap::Fill fill = TensorMap::Fill::kZero;
  std::optional<std::uint32_t> align;  ///< In a struct; by default, KernelSpec's.
};

struct TextureSpec {
  Texture sampling;  ///< Without what the formulas give.
  Formula channels = literal(1);
  std::optional<Formula> array;
};

/// See formats/descriptor.hpp.
struct DescriptorSpec {
  AddressSpec address;
  std::optional<ElementType> type;  ///< By default, the buffer's.
  std::vector<Formula> shape;
  std::variant<TensorMapSpec, TextureSpec> kind;
};

struct ValueSpec;

/// Laid out as a C struct; an array is a struct of equal fields.
struct StructSpec {
  std::vector<ValueSpec> fields;
  std::uint32_t align = 1;  ///< As `alignas`.
};

struct ValueSpec {
  std::variant<ScalarSpec, AddressSpec, StructSpec, DescriptorSpec> value;
  Place place;
};

struct BufferSpec {
  std::string name;
  ElementType type = ElementType::kF32;
  std::optional<Formula> len;  ///< May be left out when there is `data`.
  Role role = Role::kIn;
  Init init;                        ///< Never a FileInit; see `data`.
  std::optional<DataSpec> data;     ///< In place of `init`.
  std::optional<ValueSpec> record;  ///< Likewise; a descriptor, or a struct that may hold those and addresses.
  Place place;
};

struct SymbolSpec {
  std::string name;
  ValueSpec value;
};

struct LaunchSpec {
  std::string entry;
  std::string label;
  std::optional<SourceSpec> source;  ///< When it is not the kernel's.
  Shape grid{literal(1), literal(1), literal(1)};
  Shape block{literal(1), literal(1), literal(1)};
  std::optional<Formula> blocks_per_sm;
  Formula shared_bytes;
  Formula cooperative;
  Formula programmatic;
  std::optional<Shape> cluster;
  std::optional<Formula> when;  ///< The launch is left out where this is 0.
  std::vector<ValueSpec> args;
  std::vector<SymbolSpec> symbols;
  std::vector<Fill> fills;
  bool timed = true;
  Place place;
};

struct ReferenceSpec {
  Config dims;                       ///< settle() fills in the dimensions that are left out.
  std::vector<LaunchSpec> launches;  ///< Empty for a reference configuration.
  Place place;
};

/// A program of the user's; see planner/reference_command.hpp and planner/compile_command.hpp.
struct CommandSpec {
  std::vector<std::string> arguments;
  std::filesystem::path folder;
  Place place;
};

/// What is said about the check of one buffer.
struct BufferCheckSpec {
  std::string buffer;
  std::optional<DataSpec> expected;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> mismatches;
  std::vector<std::string> any_order;  ///< As in ValuesCheck.
  /// Only so many elements are compared: a formula over the constants, or the first element of this buffer.
  std::variant<std::monostate, Formula, AddressSpec> count;
  Place place;
};

/// Every `out` and `inout` buffer is checked: against its expected data if it has any, else against the reference,
/// which is the first configuration unless one is named.
struct CheckSpec {
  std::vector<BufferCheckSpec> buffers;
  std::optional<ReferenceSpec> reference;
  std::optional<CommandSpec> command;  ///< In place of `reference`.
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> mismatches;
  std::optional<ElementType> precision;  ///< As in Tolerance.
  bool equal_nan = false;
};

struct KernelSpec {
  SourceSpec source;
  std::optional<CommandSpec> command;  ///< Gives each configuration's code and launches, in place of the spec.
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;
  CheckSpec check;
  std::optional<Formula> bytes;
  std::optional<Formula> flops;
  Config strings;                        ///< The constants that are strings, for entries and options.
  std::uint32_t tensor_map_align = 128;  ///< As the compiler's cuda.h declares it.
};

}  // namespace ptxtune::spec
