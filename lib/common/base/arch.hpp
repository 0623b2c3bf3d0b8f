#pragma once

#include <string>
#include <string_view>

namespace ptxtune {

/// A GPU architecture, and its three spellings.
class Arch {
 public:
  /// From "sm_90a", "compute_90a" or the compute capability "9.0". Text without digits gives an unknown one.
  explicit Arch(std::string_view text);
  Arch(int major, int minor) : number_(10 * major + minor) {}
  /// For what a user typed, which must be spelt as name() or virtual_name() does. Throws InputError.
  static Arch parse(std::string_view text);

  /// 90 for sm_90a; 0 when unknown.
  [[nodiscard]] int number() const { return number_; }
  /// Code for sm_90a runs on that architecture alone.
  [[nodiscard]] bool is_exact() const { return suffix_ == "a"; }
  /// True also for a family's, such as sm_100f. Both may use features that later GPUs lack.
  [[nodiscard]] bool is_specific() const { return !suffix_.empty(); }
  /// Whether that GPU takes PTX for this target.
  [[nodiscard]] bool runs_on(const Arch& gpu) const;

  /// "sm_90a". These three are empty when it is unknown.
  [[nodiscard]] std::string name() const { return spelt("sm_"); }
  /// "compute_90a".
  [[nodiscard]] std::string virtual_name() const { return spelt("compute_"); }
  /// "9.0".
  [[nodiscard]] std::string capability() const;

 private:
  [[nodiscard]] std::string spelt(std::string_view prefix) const;

  int number_ = 0;
  std::string suffix_;
};

}  // namespace ptxtune
