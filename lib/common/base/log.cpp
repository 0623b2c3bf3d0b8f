#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

namespace ptxtune::log {
namespace {

struct Console {
  Console() {
    const char* name = std::getenv("PTXTUNE_LOG");
    const auto level = spdlog::level::from_str(name != nullptr ? name : "info");
    logger.set_level(level == spdlog::level::off ? spdlog::level::info : level);
    logger.set_pattern(level <= spdlog::level::debug ? "%T.%e [%P] %v" : "%v");
  }

  void erase_progress() {
    if (std::exchange(progress_shown, false)) std::fputs("\r\033[K", stderr);
  }

  std::mutex mutex;
  spdlog::logger logger{"ptxtune", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool terminal = isatty(STDERR_FILENO) == 1 || std::getenv("PTXTUNE_PROGRESS") != nullptr;
  bool progress_shown = false;
  std::function<void(Level, std::string_view)> take_message;
  std::function<void(std::string_view)> take_progress;
};

Console& console() {
  static Console instance;
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

}  // namespace

void set_level(Level level) { console().logger.set_level(to_spdlog(level)); }

bool enabled(Level level) { return console().logger.should_log(to_spdlog(level)); }

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  const std::lock_guard lock(console().mutex);
  if (console().take_message && level != Level::kDebug) return console().take_message(level, message);
  console().erase_progress();
  const char* prefix = level == Level::kError ? "error: " : level == Level::kWarning ? "warning: " : "";
  console().logger.log(to_spdlog(level), "{}{}", prefix, message);
}

void progress(std::string_view line) {
  if (!enabled(Level::kInfo)) return;
  const std::lock_guard lock(console().mutex);
  if (console().take_progress) return console().take_progress(line);
  if (!console().terminal) return;
  if (line.empty()) return console().erase_progress();
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) line = line.substr(0, size.ws_col - 1U);
  std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
  console().progress_shown = true;
}

Diversion::Diversion(std::function<void(Level, std::string_view)> message,
                     std::function<void(std::string_view)> progress) {
  const std::lock_guard lock(console().mutex);
  console().take_message = std::move(message);
  console().take_progress = std::move(progress);
}

Diversion::~Diversion() {
  const std::lock_guard lock(console().mutex);
  console().take_message = nullptr;
  console().take_progress = nullptr;
}

}  // namespace ptxtune::log
