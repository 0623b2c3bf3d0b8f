#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "program/workbench.hpp"

/// Holds a winner's whole run against the program's as written. Scenes are checked closely, but they are only some of
/// the launches, and none of the host's code. This is coarse, since rounding differences add up over a run.
namespace ptxtune::program {

/// What new memory holds in a run that must not depend on it: a huge float, and a huge integer.
inline constexpr std::uint8_t kPoisonByte = 0x7b;

struct ResultRules {
  std::map<capture::MemoryId, ElementType> types;  ///< Where they are known. The IDs are the program's as written.
  std::set<capture::MemoryId> unchecked;
  spec::CheckSpec check;
};

class Aftermath {
 public:
  /// Two runs as written, with their results. Only what they agree on is expected of others. All must outlive it.
  Aftermath(const capture::Trace& first, const Run& second, const ResultRules& rules)
      : first_(first), second_(second), rules_(rules) {}

  /// False where the second has other results.
  [[nodiscard]] bool is_steady() const;
  /// It completes "the program ...".
  [[nodiscard]] std::optional<std::string> other_results(const Run& run) const;

 private:
  [[nodiscard]] std::optional<std::string> difference(std::size_t index, const std::string& contents) const;

  const capture::Trace& first_;
  const Run& second_;
  const ResultRules& rules_;
};

}  // namespace ptxtune::program
