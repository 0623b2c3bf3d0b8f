#pragma once

#include <any>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/arch.hpp"
#include "compile/variant.hpp"
#include "formats/plan.hpp"
#include "spec/kernel_spec.hpp"
#include "spec/node.hpp"

/// What the planner needs to know about a thing to tune, be it a user's kernel or a shipped workload.
namespace ptxtune {

/// One CUDA C++ compilation, or PTX that is taken as it is.
struct Unit {
  std::filesystem::path file;
  bool is_ptx = false;
  Config macros;  ///< Configurations that agree on these share the compilation.
  std::vector<std::string> options;
  std::string preamble;  ///< Generated source that is put before the file.
  compile::MacroHints hints;
  std::filesystem::path cubin;  ///< A cubin or a fatbin: beside PTX, or alone with no `file`. May be empty.
  bool is_gated = true;         ///< False for PTX whose compiler answers for its barriers.
  std::shared_ptr<const std::vector<compile::LinkedFile>> project_files;  ///< See compile::Source.
  std::shared_ptr<const std::vector<Knob>> knobs;  ///< Null, or the definitions that `macros` override.
  bool operator==(const Unit&) const = default;
};

/// A candidate before compiling. The planner fills in `id`, `dims`, `gate`, `warmup`, `repeats` and each launch's
/// `ptx`, and turns each `entry` and symbol name from its source form into the PTX's.
struct Recipe {
  std::vector<Unit> units;
  std::vector<std::size_t> unit_of_launch;  ///< Empty when every launch is in units[0].
  Candidate candidate;
  std::optional<std::string> over_limit;     ///< Why this configuration cannot work, if that is known already.
  std::optional<std::string> compile_error;  ///< Why a compile command made no code for it.
  std::optional<std::string> program_error;  ///< Why the user's program gave no launches for it.

  [[nodiscard]] std::size_t unit_of(std::size_t launch) const {
    return unit_of_launch.empty() ? 0 : unit_of_launch.at(launch);
  }
};

/// Keeps bytes in the plan's `data/` folder and returns their relative path. Equal bytes are stored once.
/// `name` is a hint with the extension, such as "edge.0.bin".
using StoreData = std::function<std::string(std::string_view name, std::string_view bytes)>;

/// A configuration that reaches the result by simpler means than the others; see Reference::Kind::kPlain.
struct PlainReference {
  Config dims;  ///< What differs from the first configuration. They need not be in the space.
  std::string independent_if;
};

class Blueprint {
 public:
  virtual ~Blueprint() = default;

  /// What candidates share: `workload`, `inputs`, `work`, `sizes`, `buffers`, `checks`, `trace`, `conditions`,
  /// `outputs`, and any constants to add to `problem`. Called once, before recipe().
  virtual Plan shared(const StoreData& store) = 0;
  /// May be called from several threads. Throws InputError when the spec is at fault.
  [[nodiscard]] virtual Recipe recipe(const Config& config) const = 0;

  /// The architectures that the user's own build compiles for, where that is known.
  [[nodiscard]] virtual std::vector<Arch> architectures() const { return {}; }
  /// Where the spec describes launch number `launch` of recipe(config), for errors.
  [[nodiscard]] virtual spec::Place launch_place(const Config& /*config*/, std::size_t /*launch*/) const { return {}; }
  /// The configuration or kernel that is named to give the expected values. Null leaves that to the first candidate.
  [[nodiscard]] virtual const spec::ReferenceSpec* reference() const { return nullptr; }
  [[nodiscard]] virtual Recipe reference_recipe(const spec::ReferenceSpec& named) const { return recipe(named.dims); }
  /// What gives them where none is named, rather than the first candidate.
  [[nodiscard]] virtual std::optional<PlainReference> plain_reference() const { return std::nullopt; }
  /// The user's program that gives them instead, if there is one.
  [[nodiscard]] virtual const spec::CommandSpec* reference_command() const { return nullptr; }
  /// The user's program that adds the code and the launches to each recipe, if there is one.
  [[nodiscard]] virtual const spec::CommandSpec* compile_command() const { return nullptr; }
};

/// A spec's `[workload]`, as each workload's make_blueprint() takes it.
struct WorkloadRequest {
  spec::Node table;                            ///< The `[workload]` table, `kind` included.
  std::filesystem::path spec_folder;           ///< Relative paths in `table` start here.
  std::optional<std::filesystem::path> input;  ///< `--input`, else the table's `input`; already resolved.
  Constants problem;                           ///< After `--set`.
  std::vector<Dimension> dims;
  std::filesystem::path kernel_folder;  ///< The installed `ptx/` folder.
  std::any already_read;                ///< See spec::WorkloadSpec.

  /// "spec.toml:12:8", for an error about the workload as a whole.
  [[nodiscard]] std::string place() const { return table.at("kind").place.name(); }
};

}  // namespace ptxtune
