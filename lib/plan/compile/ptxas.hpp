#pragma once

#include <filesystem>
#include <string>

#include "base/cache.hpp"
#include "compile/command_line.hpp"
#include "compile/tool.hpp"

namespace ptxtune::compile {

struct Assembly {
  std::string cubin;
  std::string log;  ///< Why there is none.
};

/// The toolkit's assembler: PTX to machine code. Any number of threads may use one at once.
class Ptxas {
 public:
  /// `cache` must outlive it.
  Ptxas(std::filesystem::path program, const Cache& cache, Patience patience);

  /// Throws InputError for an option that it refuses, and MachineError when it does not work.
  [[nodiscard]] Assembly assemble(const std::string& ptx, const Arguments& arguments) const;

 private:
  std::filesystem::path program_;
  std::string identity_;
  const Cache& cache_;
  Patience patience_;
};

}  // namespace ptxtune::compile
