#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx_reader/module.hpp"

namespace ptxtune::ptx {

struct EntrySignature {
  std::string name;
  std::vector<std::size_t> parameter_bytes;
  std::vector<std::string> parameter_types;  ///< Such as "f32"; "b8" for a struct.
  /// Shared variables of the entry and the functions that it calls, without padding: the driver's figure is no lower.
  std::uint64_t static_shared_bytes = 0;
  Directives directives;

  /// Empty when .maxntid and .reqntid allow this block; else what they demand.
  [[nodiscard]] std::optional<std::string> block_mismatch(const Extent& block) const;
};

/// What a module says about itself, read without parsing function bodies.
struct Signatures {
  int version_major = 0;
  int version_minor = 0;
  std::string target;  ///< "sm_90a".
  std::vector<EntrySignature> entries;
  std::vector<std::string> global_variables;  ///< What kernels can keep from one launch to the next.

  /// Null when there is none.
  [[nodiscard]] const EntrySignature* find(std::string_view name) const;
};

/// Throws InputError naming `origin` and the line.
Signatures read_signatures(std::string_view text, std::string_view origin);

/// `ns::reduce<8>(float const*, int)` for a mangled C++ name, with any return type before it; else the name itself.
std::string demangled(const std::string& name);

/// The oldest driver branch that takes this PTX ISA version: 580 for 9.0, 525 for 8.0. 0 when it is too new to know.
std::uint32_t oldest_driver(int version_major, int version_minor);
/// The CUDA version, as cuDriverGetVersion gives it, that introduced this PTX ISA version: 13000 for 9.0.
std::uint32_t oldest_cuda(int version_major, int version_minor);
/// The newest PTX ISA version that a driver of this CUDA version takes: "9.0" for 13000.
std::string newest_version(std::uint32_t cuda);
/// The same module, claiming to be of another PTX ISA version.
std::string with_version(std::string text, std::string_view version);
/// What this PTX ISA version needs, for a message: "driver 595 or newer", or else "a driver for CUDA 13.6".
std::string driver_needed(int version_major, int version_minor);

}  // namespace ptxtune::ptx
