#pragma once

#include <fmt/format.h>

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
