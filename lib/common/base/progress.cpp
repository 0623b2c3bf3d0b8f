#include "base/progress.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"

namespace ptxtune {
namespace {

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(std::clamp(seconds, 0.0, 1e12)));
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace

Progress::~Progress() { log::progress(""); }

std::string Progress::line(std::string_view verb, std::uint64_t done, std::string_view detail,
                           Clock::time_point now) const {
  double left = HUGE_VAL;
  if (total_ && done > resumed_ && done < *total_) {
    left = Seconds(now - began_).count() * static_cast<double>(*total_ - done) / static_cast<double>(done - resumed_);
  }
  if (deadline_) left = std::min(left, Seconds(*deadline_ - now).count());

  std::string text = fmt::format("{} {}", verb, done);
  if (total_) text += fmt::format("/{}", *total_);
  if (!detail.empty()) text += fmt::format(", {}", detail);
  if (std::isfinite(left)) text += fmt::format(", {} left", duration_text(left));
  return text;
}

void Progress::show(std::string_view verb, std::uint64_t done, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (now - shown_ < std::chrono::milliseconds(100)) return;
  shown_ = now;
  log::progress(line(verb, done, detail, now));
}

void Progress::show_measured(std::uint64_t done, double best_ms, bool racing) {
  show("measured", done,
       best_ms > 0 ? fmt::format("best {:.4g} ms{}", best_ms, racing ? ", racing the finalists" : "") : "");
}

}  // namespace ptxtune
