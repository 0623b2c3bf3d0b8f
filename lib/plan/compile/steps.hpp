#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "compile/options.hpp"

namespace ptxtune::compile {

/// What a compiler makes of a source's options, its environment and the host compiler.
struct Steps {
  std::string digest;  ///< Of all that decides the PTX, beyond the source's own digest.
  Arguments ptxas;     ///< Without the files.
  std::optional<std::uint32_t> register_limit;

  [[nodiscard]] bool debugs() const;
  /// The machine code must be linked before it runs.
  [[nodiscard]] bool is_relocatable() const;
};

/// For NVRTC, which does not tell.
Steps plain_steps(const Options& options, const std::string& arch);

/// From what `nvcc --dryrun -cubin` prints. The files of that run have `scratch` in their paths.
Steps steps_in_dry_run(std::string_view listing, std::string_view scratch, const Options& options);

}  // namespace ptxtune::compile
