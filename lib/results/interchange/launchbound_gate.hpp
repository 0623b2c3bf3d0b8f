#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace ptxtune::interchange {

/// What launchbound's gate said of each candidate. Its results do not say, and with `--allow-unsafe` they hold the
/// times of disqualified ones too.
class LaunchboundGate {
 public:
  /// Reads the verdicts.json beside `results`. Knows no candidate unless that is a `verdicts.v1`.
  /// Throws InputError when it is damaged.
  explicit LaunchboundGate(const std::filesystem::path& results);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  /// Empty for a candidate that it does not know.
  [[nodiscard]] std::optional<bool> admits(const std::string& id) const;

 private:
  std::filesystem::path file_;
  std::map<std::string, bool> admitted_;
};

}  // namespace ptxtune::interchange
