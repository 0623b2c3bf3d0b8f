#include "base/error.hpp"

#include <filesystem>
#include <new>

namespace ptxtune {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return {error.code(), error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    return {ExitCode::kBadInput, fmt::format("{}: {}", error.path1().string(), error.code().message())};
  } catch (const std::bad_alloc&) {
    return {ExitCode::kMachine, "out of host memory"};
  } catch (const std::exception& error) {
    return {ExitCode::kMachine, error.what()};
  }
}

}  // namespace ptxtune
