#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"

namespace ptxtune {

/// The progress line, with the time that remains at the pace so far.
class Progress {
 public:
  /// Without a total, only the deadline tells the time that remains. What was `resumed` does not count toward the pace.
  Progress(std::optional<std::uint64_t> total, std::optional<Clock::time_point> deadline = std::nullopt,
           std::uint64_t resumed = 0)
      : total_(total), deadline_(deadline), resumed_(resumed) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// "measured 120/427, DETAIL, 4 s left".
  [[nodiscard]] std::string line(std::string_view verb, std::uint64_t done, std::string_view detail,
                                 Clock::time_point now) const;
  /// Redraws the line, ten times a second at most.
  void show(std::string_view verb, std::uint64_t done, std::string_view detail = {});
  /// `best_ms` is 0 until a candidate is right.
  void show_measured(std::uint64_t done, double best_ms, bool racing);

 private:
  std::optional<std::uint64_t> total_;
  std::optional<Clock::time_point> deadline_;
  std::uint64_t resumed_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_;
};

}  // namespace ptxtune
