#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/knob.hpp"

namespace ptxtune::compile {

/// One private copy serves all of a source's configurations: each knob's value becomes a macro there, which the
/// variant defines. Names that have only defaults need none, since the dimension's own macro displaces those.
class KnobMacros {
 public:
  KnobMacros() = default;
  explicit KnobMacros(std::span<const Knob> knobs);

  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }
  [[nodiscard]] bool has(std::string_view name) const;
  /// True when a definition of this name is sure to be compiled, so that it needs no macro of its own.
  [[nodiscard]] bool always_defines(std::string_view name) const;

  /// The file's bytes with the macros in place of its knobs' values.
  [[nodiscard]] std::string put_into(const std::filesystem::path& file, std::string bytes) const;
  /// Their `#define` lines.
  [[nodiscard]] std::string definitions(const Config& config) const;

 private:
  [[nodiscard]] std::string macro_of(const Knob& knob) const;

  std::vector<Knob> knobs_;
};

}  // namespace ptxtune::compile
