#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "compile/diagnosis.hpp"
#include "compile/ptxas.hpp"
#include "compile/variant.hpp"

namespace ptxtune::compile {

struct Output {
  std::optional<std::string> error;  ///< The compiler's log, when it gave no PTX.
  Diagnosis diagnosis;               ///< Of that log.
  std::string ptx;
  std::string ptx_with_lines;        ///< The same code, with the source lines that the gate's reasons name.
  std::vector<std::string> lowered;  ///< One for each of the variant's names.
  std::optional<Assembly> assembly;  ///< Unless the driver is to assemble the PTX.
  bool from_cache = false;
};

/// The compiler takes neither these options nor, perhaps, this architecture.
class RefusedOptions : public InputError {
 public:
  using InputError::InputError;
};

/// Source to code; all that the planner knows of a compiler. This class caches, shares compilations and assembles, and
/// a subclass translates. Any number of threads may use one at once.
class Compiler {
 public:
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  /// "NVRTC 13.0", for the plan.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Lets the calling thread get ready before there is anything to compile. A failure shows when there is.
  virtual void warm_up() const {}
  /// True when the machine code that users ship comes from this toolkit's ptxas, and not from the driver.
  [[nodiscard]] virtual bool ships_cubins() const = 0;
  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  /// Call it before compiling. For a driver that is older by a minor version, the outputs then have machine code.
  void aim_at(const Target& target) { target_ = target; }

  /// Code that does not compile is an Output with an error, and costs only its configurations. Throws RefusedOptions,
  /// another InputError for an option of ptxas, and MachineError when the compiler does not work.
  [[nodiscard]] Output compile(const Source& source, const Variant& variant) const;
  /// The same for each variant, in as few compilations as their failures allow. They must be of one family(), and have
  /// `only_names`.
  [[nodiscard]] std::vector<Output> compile_together(const Source& source, std::span<const Variant> variants) const;
  /// Makes running and later compilations fail at once.
  void cancel() { cancelled_ = true; }

 protected:
  /// `identity` changes whenever the code may, for the same source.
  Compiler(Toolkit toolkit, std::string identity, const std::filesystem::path& cache_folder);

  /// kCubin is asked only of a compiler that does not ship cubins, where there is no ptxas.
  enum class Product { kPtx, kCubin };
  [[nodiscard]] virtual Reply translate(const Source& source, const Variant& variant, Product product) const = 0;
  [[nodiscard]] virtual Steps steps(const Source& source, const std::string& arch) const {
    return plain_steps(source.options, arch);
  }
  /// Asked only where the steps give relocatable code.
  [[nodiscard]] virtual Assembly link(const Source& /*source*/, const Variant& /*variant*/,
                                      const Output& output) const {
    return output.assembly.value();
  }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] const Patience& patience() const { return patience_; }

 private:
  struct Job;
  void run(const Source& source, std::span<Job*> jobs) const;
  [[nodiscard]] Reply translate_or_throw(const Source& source, const Variant& variant, Product product) const;
  [[nodiscard]] Assembly assemble_itself(const Source& source, const Job& job) const;
  [[nodiscard]] Output finish(const Source& source, Job& job) const;
  [[nodiscard]] bool keeps_lines(const Source& source, const Job& job) const;

  Toolkit toolkit_;
  Target target_;
  std::string identity_;
  Cache cache_;
  std::atomic<bool> cancelled_{false};
  Patience patience_{Patience::configured_timeout(), &cancelled_};
  std::optional<Ptxas> ptxas_;
  mutable std::once_flag warned_of_ptxas_;
};

}  // namespace ptxtune::compile
