#pragma once

#include <cuda.h>

/// The driver's own functions, past the recorder's of the same names.
namespace ptxtune::recorder {

/// Null where the driver lacks it.
void* driver_symbol(const char* name);

template <typename... Parameters>
CUresult unsupported(Parameters... /*unused*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

template <typename Function>
Function* driver_function(const char* name) {
  void* const found = driver_symbol(name);
  return found != nullptr ? reinterpret_cast<Function*>(found) : static_cast<Function*>(unsupported);
}

}  // namespace ptxtune::recorder

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a type
/// For a function that not every release's header declares so.
#define PTXTUNE_REAL_AS(name, ...)                                                       \
  ([] {                                                                                  \
    static auto* const found = ::ptxtune::recorder::driver_function<__VA_ARGS__>(#name); \
    return found;                                                                        \
  }())
#define PTXTUNE_REAL(name) PTXTUNE_REAL_AS(name, decltype(::name))
// NOLINTEND(bugprone-macro-parentheses)
