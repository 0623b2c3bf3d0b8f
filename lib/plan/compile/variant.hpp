#pragma once

#include <string>
#include <vector>

#include "base/config.hpp"
#include "compile/source.hpp"

namespace ptxtune::compile {

/// One variant of a source.
struct Variant {
  Config macros;
  std::string preamble;
  std::string arch;                ///< "sm_90".
  std::vector<std::string> names;  ///< C++ expressions whose PTX names are wanted, such as "reduce<128>" or "&table".
  /// Nothing is wanted of the code but `names`, so variants that differ only in those can share a compilation.
  bool only_names = false;
  std::string knobs;  ///< KnobMacros::definitions().

  /// Equal for variants that differ in nothing but `names`.
  [[nodiscard]] std::string family() const;
  /// Equal for equal variants.
  [[nodiscard]] std::string key() const;
};

/// What a spec says of a source's dimensions.
struct MacroHints {
  bool listed = false;       ///< It names the macros, so none but a knob is withheld.
  Words template_arguments;  ///< Those that an entry uses.
  bool operator==(const MacroHints&) const = default;
};

/// Drops the macros that cannot affect the result, so that configurations which differ only in those share a
/// compilation.
void drop_unused_macros(Variant& variant, const Source& source);

/// Such a macro is meant for the toolkit's headers, which see no other dimension.
bool configures_toolkit(std::string_view name);

/// The text that defines a variant's macros, and hides them from the toolkit's headers so that one called `T` or `size`
/// does not break those.
struct MacroText {
  explicit MacroText(const Config& macros);

  std::string definitions;
  std::map<std::string, std::string> headers;  ///< By name; shielded() includes them.
};

/// A system header's text, made to see no dimension.
std::string shielded(const std::string& text);

/// The names of internal symbols take in the time and the process ID unless the file defines something external that is
/// not a template. This function is never called, and is only in relocatable PTX.
inline constexpr std::string_view kAnchor = "extern \"C\" __device__ void ptxtune_anchor() {}\n";

}  // namespace ptxtune::compile
