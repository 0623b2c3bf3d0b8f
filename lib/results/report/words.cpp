#include "report/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace ptxtune::report {

std::string change_text(double ratio) {
  const double percent = (ratio - 1) * 100;
  if (!std::isfinite(percent)) return "n/a";
  if (std::abs(percent) < 0.05) return "0.0%";
  return fmt::format("{:+.{}f}%", percent, percent < 99.95 ? 1 : 0);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string several_problems(std::size_t count) { return count > 1 ? counted(count, "problem") : ""; }

std::string label_of(const Config& dims, const std::string& id) { return dims.empty() ? id : config_text(dims); }

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string gist_of(std::string_view detail) {
  constexpr std::size_t kLongest = 400;
  // A compiler's log may open with warnings.
  std::size_t start = std::min(detail.find("error"), detail.size());
  start = start == detail.size() ? 0 : detail.rfind('\n', start) + 1;
  start = std::min(detail.find_first_not_of(" \t\n", start), detail.size());
  const std::string_view line = detail.substr(start, detail.find('\n', start) - start);
  if (line.size() <= kLongest) return std::string(line);
  std::size_t end = kLongest;
  while (end > 0 && !starts_character(line[end])) --end;
  return std::string(line.substr(0, end)) + "…";
}

}  // namespace ptxtune::report
