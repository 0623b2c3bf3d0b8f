#pragma once

#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "compile/compiler.hpp"
#include "gate/gate.hpp"
#include "ptx_reader/signature.hpp"
#include "spec/blueprint.hpp"

namespace ptxtune::planner {

inline constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{256} << 20U;

/// What became of one Unit. It is shared by the configurations that need the same compilation.
struct Module {
  std::exception_ptr failure;                     ///< A fault that ends the run.
  std::optional<std::string> error;               ///< Why there is no PTX, which costs only these configurations.
  std::shared_ptr<const compile::Source> source;  ///< Null for supplied PTX.
  std::string ptx;                                ///< Empty for supplied machine code alone, of which nothing is known.
  std::optional<compile::Assembly> assembly;
  ptx::Signatures signatures;
  std::optional<gate::Judge> judge;
  std::map<std::string, std::string> lowered;  ///< The PTX's names for C++ expressions.

  /// From supplied code, without the `judge`, which only planning needs. Throws InputError.
  void load(const Unit& unit);
  void take(std::shared_ptr<const compile::Source> from, const compile::Variant& variant, compile::Output output);
  /// The entry with this name in the PTX or, if only one has it, in C++. Null when there is none.
  [[nodiscard]] const ptx::EntrySignature* find_entry(const std::string& name) const;
  /// Says what entries there are.
  [[nodiscard]] std::string describe_missing_entry(const std::string& name) const;

  mutable std::mutex path_mutex;
  mutable std::string path;  ///< In the plan's folder, once it is stored.
  mutable std::string cubin_path;
};

/// False for a name that only the compiler can resolve, such as "reduce<128>".
bool is_plain_name(std::string_view name);

}  // namespace ptxtune::planner
