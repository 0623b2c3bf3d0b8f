#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "formats/plan.hpp"
#include "launch/formulas.hpp"
#include "spec/compile_commands.hpp"
#include "spec/node.hpp"

/// A user's kernel as a spec describes it, before any configuration is chosen. Paths are already resolved.
namespace ptxtune::spec {

using formulas::Term;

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
  std::shared_ptr<const std::vector<Knob>> knobs;  ///< Null until settle() has found them.
};

/// Elements from an array file (arrays/array_file.hpp) or, when `file` is empty, these little-endian bytes.
struct DataSpec {
  std::filesystem::path file;
  std::string key;  ///< Which of its arrays, where it holds several.
  std::string bytes;
  Place place;
};

/// Its `init` is no FileInit, but for a loan, until the blueprint has stored the `data`.
struct BufferSpec : formulas::Buffer {
  std::optional<DataSpec> data;  ///< In place of `init`.
  bool has_len = true;           ///< Otherwise that of the `data` counts.
  bool is_from_file = false;
};

struct LaunchSpec : formulas::Launch {
  std::optional<SourceSpec> source;  ///< When it is not the kernel's.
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

  /// The program that runs `ptxtune serve` does the command's work.
  [[nodiscard]] bool is_the_caller() const { return arguments.empty(); }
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
  std::variant<std::monostate, Term, formulas::Address> count;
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

/// What `[problem]` says about other problems than the tuned one.
struct Freedom {
  Config floats;
  std::vector<formulas::NamedTerm> derived;
  std::vector<ProbedRange> ranges;  ///< Of the constants that are swept, or have a stated range.
  std::set<std::string> baked;      ///< As in Scope, for the buffers and launches.
  bool has_start = false;
};

struct KernelSpec {
  SourceSpec source;
  std::optional<CommandSpec> command;  ///< Gives each configuration's code and launches, in place of the spec.
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;
  CheckSpec check;
  std::optional<Term> bytes;
  std::optional<Term> flops;
  Config strings;                        ///< The constants that are strings, for entries and options.
  std::uint32_t tensor_map_align = 128;  ///< As the compiler's cuda.h declares it.
  Freedom freedom;
  std::vector<Knob> knobs;      ///< Those of all the launches' sources.
  bool space_is_fixed = false;  ///< It is another tool's, so the knobs' values are not added to it.
};

}  // namespace ptxtune::spec
