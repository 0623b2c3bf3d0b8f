#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"

namespace ptxtune {

/// The value in a `#define`, `constexpr`, `const` or enumerator of the user's, which a dimension of its name replaces.
struct Knob {
  enum class Applies {
    kAlways,
    kInBranch,   ///< Under an `#if`.
    kByDefault,  ///< Only where no macro has its name, as under `#ifndef NAME`.
  };

  std::string name;
  std::filesystem::path file;  ///< Absolute. In plan.json it is relative to that file's folder.
  std::uint32_t line = 1;      ///< Where `text` starts.
  std::uint32_t column = 1;    ///< In bytes.
  std::string text;            ///< The value as it is written, without the brackets around it.
  std::string digest;          ///< Of the lines that hold `text`; see digest_of_lines().
  Applies applies = Applies::kAlways;
  bool operator==(const Knob&) const = default;

  /// An integer or a bool where `text` gives one without other names, else `text`.
  [[nodiscard]] DimValue value() const;
  /// True when `text` says this value, as "1" says `true` and "0.5f" says "0.50".
  [[nodiscard]] bool says(const DimValue& other) const;
  /// The value in the manner of `text`, so that it keeps its type: "32u" for "16u".
  [[nodiscard]] std::string spelling_of(const DimValue& other) const;
  /// "kernel.cu:12", from the working folder if it lies in there.
  [[nodiscard]] std::string place() const;
  /// Where `text` starts in the file's bytes, also when its lines have moved. Nothing when they have changed.
  [[nodiscard]] std::optional<std::size_t> offset_in(std::string_view bytes) const;
};

/// Of the whole lines that this part of `bytes` lies on, whatever their line ends.
std::string digest_of_lines(std::string_view bytes, std::size_t offset, std::size_t length);

/// The value of each name whose definitions agree. A default counts only where there is no other.
Config written_values(std::span<const Knob> knobs);

struct KnobChange {
  const Knob* knob = nullptr;
  std::string text;
};

/// What must be replaced for the files to say `config`. A name that has its written value is left alone.
std::vector<KnobChange> changes_for(std::span<const Knob> knobs, const Config& config);

}  // namespace ptxtune
