#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace ptxtune {

enum class ExitCode { kDone = 0, kNo = 1, kBadInput = 2, kMachine = 3, kInterrupted = 130, kTerminated = 143 };

/// A failure that ends the program with a message and a documented exit code.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

/// Bad usage or input. The message names the file, the place and the fix.
class InputError : public Error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : Error(ExitCode::kBadInput, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The machine cannot do it: no driver, no GPU, no compiler, a full disk.
class MachineError : public Error {
 public:
  template <typename... Args>
  explicit MachineError(fmt::format_string<Args...> format, Args&&... args)
      : Error(ExitCode::kMachine, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// In a handler: what was caught, with the exit code and the words that the user gets.
Error current_error();

}  // namespace ptxtune
