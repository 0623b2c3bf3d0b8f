#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compile/request.hpp"

namespace ptxtune::compile {

struct Output {
  std::optional<std::string> error;  ///< The compiler's log, when it gave no PTX.
  std::string ptx;
  std::string ptx_with_lines;        ///< The same code, with the source lines that the gate's reasons name.
  std::vector<std::string> lowered;  ///< One for each of the variant's names.
  bool from_cache = false;
};

/// Source to PTX; all that the planner knows of a compiler. Any number of threads may use one at once.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// "NVRTC 13.0", for the plan.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Lets the calling thread get ready before there is anything to compile. A failure shows when there is.
  virtual void warm_up() const = 0;
  /// Reads a file and what it includes, once for all of its variants. The arguments are read_source()'s.
  [[nodiscard]] virtual Source read(const std::filesystem::path& file, const std::vector<std::string>& options,
                                    const std::filesystem::path& options_folder, std::string_view preamble) const = 0;
  /// Code that does not compile is an Output with an error, and costs only its configurations. Throws InputError for
  /// an option that the compiler refuses, and MachineError when the compiler does not work.
  [[nodiscard]] virtual Output compile(const Source& source, const Variant& variant) const = 0;
  /// Makes running and later compilations fail at once.
  virtual void cancel() = 0;
};

/// This machine's compiler, with the user's cache. Throws MachineError saying how to get one.
std::unique_ptr<Compiler> find_compiler();

}  // namespace ptxtune::compile
