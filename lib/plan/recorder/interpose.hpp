#pragma once

#include <cuda.h>

#include <string_view>

/// Programs reach the driver by linking, by dlsym(), and by cuGetProcAddress(). Each way leads to the hooks.
namespace ptxtune::recorder {

struct Hook {
  std::string_view name;  ///< As the driver exports it.
  void* function = nullptr;
  void* per_thread = nullptr;  ///< The same, for callers to whom stream 0 is their thread's own.
  int version = 0;             ///< A CUDA release in which the name without its "_v2" stands for it.
};

/// Null where there is none.
const Hook* find_hook(std::string_view name);

template <typename T>
T on_own_stream(T argument) {
  return argument;
}
inline CUstream on_own_stream(CUstream stream) { return stream != nullptr ? stream : CU_STREAM_PER_THREAD; }
inline const CUlaunchConfig* on_own_stream(const CUlaunchConfig* config) {
  thread_local CUlaunchConfig own;
  own = *config;
  own.hStream = on_own_stream(own.hStream);
  return &own;
}

template <auto Function, typename... Parameters>
Hook hook_of(std::string_view name, CUresult (* /*signature*/)(Parameters...), int version = 12000) {
  const auto per_thread = +[](Parameters... arguments) { return Function(on_own_stream(arguments)...); };
  return {name, reinterpret_cast<void*>(Function), reinterpret_cast<void*>(per_thread), version};
}

/// Makes these hooks known, while the library is loaded.
struct Hooks {
  Hooks(std::initializer_list<Hook> hooks) noexcept;
};

}  // namespace ptxtune::recorder

#define PTXTUNE_HOOK(name) ::ptxtune::recorder::hook_of<&::name>(#name, &::name)
