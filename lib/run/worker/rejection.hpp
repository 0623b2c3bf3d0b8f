#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "formats/verdicts.hpp"

namespace ptxtune::worker {

/// Ends the work on one candidate with a status other than `ok`.
class Rejection : public std::runtime_error {
 public:
  template <typename... Args>
  Rejection(Status status, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] Cause cause() const { return cause_; }
  [[nodiscard]] Rejection caused_by(Cause cause) && {
    cause_ = cause;
    return std::move(*this);
  }
  /// True when an output differs from another kernel's, and nothing shows which of the two is wrong.
  [[nodiscard]] bool is_disagreement() const { return is_disagreement_; }
  void mark_as_disagreement() { is_disagreement_ = true; }
  /// Of the checking run that failed; 0 where it is not known.
  [[nodiscard]] double run_ms() const { return run_ms_; }
  void note_time(double ms) { run_ms_ = ms; }
  /// The same with another message.
  [[nodiscard]] Rejection saying(const std::string& message) const {
    Rejection other = *this;
    static_cast<std::runtime_error&>(other) = std::runtime_error(message);
    return other;
  }

 private:
  Status status_;
  Cause cause_ = Cause::kKernel;
  bool is_disagreement_ = false;
  double run_ms_ = 0;
};

/// Calls `action`, and puts `when` before the message of a wrong result, which is then the kernel's own fault.
template <typename Action>
void on_wrong_result_say(std::string_view when, const Action& action) {
  try {
    action();
  } catch (const Rejection& rejection) {
    if (rejection.status() != Status::kWrongResult) throw;
    throw Rejection(Status::kWrongResult, "{}: {}", when, rejection.what());
  }
}

inline constexpr std::string_view kOnALaterRun = "right on its first run, wrong on a later one";

}  // namespace ptxtune::worker
