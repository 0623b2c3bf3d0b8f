#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace ptxtune::test {

/// The warnings that `read` logs.
inline std::vector<std::string> warnings_of(const std::function<void()>& read) {
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(read());
  std::vector<std::string> lines = split(testing::internal::GetCapturedStderr(), "\n");
  std::erase_if(lines, [](const std::string& line) { return line.find("warning") == std::string::npos; });
  return lines;
}

}  // namespace ptxtune::test
