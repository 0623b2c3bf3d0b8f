#pragma once

#include <fmt/format.h>

#include <functional>
#include <string_view>
#include <utility>

/// Logs and the progress line, all on standard error. PTXTUNE_LOG=debug|info|warn|error sets the level.
namespace ptxtune::log {

enum class Level { kDebug, kInfo, kWarning, kError };

void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

/// Redraws the one-line progress display. Does nothing unless standard error is a terminal; "" erases the line.
void progress(std::string_view line);

/// While it lives, messages other than debugging ones, and progress lines, go to these functions and are not printed.
/// They are called one at a time.
class Diversion {
 public:
  explicit Diversion(std::function<void(Level, std::string_view)> message,
                     std::function<void(std::string_view)> progress = {});
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion();
};

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::kDebug)) write(Level::kDebug, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace ptxtune::log
