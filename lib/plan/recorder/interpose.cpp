#include "recorder/interpose.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

#include "recorder/real.hpp"
#include "recording/trace.hpp"

namespace ptxtune::recorder {
namespace {

using Dlsym = void*(void*, const char*) noexcept;

Dlsym* real_dlsym() noexcept {
  static Dlsym* const found = [] {
    void* own = nullptr;
    for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
      if (own == nullptr) own = ::dlvsym(RTLD_NEXT, "dlsym", version);
    }
    return reinterpret_cast<Dlsym*>(own);
  }();
  return found;
}

std::map<std::string_view, Hook>& hooks() {
  static auto& all = *new std::map<std::string_view, Hook>;
  return all;
}

[[gnu::noinline]] void* driver_symbol_or_hook(void* library, const char* name) noexcept {
  void* const found = real_dlsym()(library, name);
  if (found == nullptr) return nullptr;
  const std::string_view word = name;
  const bool is_per_thread = word.ends_with("_ptsz") || word.ends_with("_ptds");
  const Hook* hook = find_hook(is_per_thread ? word.substr(0, word.rfind('_')) : word);
  return hook == nullptr ? found : is_per_thread ? hook->per_thread : hook->function;
}

/// A name stands for other functions in other releases. A hook fits where the driver gives the same one for both.
template <typename Ask>
void substitute(const std::string& name, void** function, cuuint64_t flags, const Ask& ask) {
  for (const char* suffix : {"", "_v2"}) {
    const Hook* hook = find_hook(name + suffix);
    void* hooked = nullptr;
    if (hook == nullptr || ask(&hooked, hook->version) != CUDA_SUCCESS || hooked == nullptr || hooked != *function)
      continue;
    *function = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0 ? hook->per_thread : hook->function;
    return;
  }
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const library = ::dlopen("libcuda.so.1", RTLD_NOW);
  return library != nullptr ? real_dlsym()(library, name) : nullptr;
}

const Hook* find_hook(std::string_view name) {
  const auto found = hooks().find(name);
  return found != hooks().end() ? &found->second : nullptr;
}

Hooks::Hooks(std::initializer_list<Hook> hooks) noexcept {
  for (const Hook& hook : hooks) recorder::hooks().emplace(hook.name, hook);
}

}  // namespace ptxtune::recorder

#undef cuGetProcAddress
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

/// The C library takes RTLD_NEXT and RTLD_DEFAULT from where the call came from, so this jumps there and does not call.
void* dlsym(void* library, const char* name) noexcept {
  using namespace ptxtune::recorder;
  if (library != RTLD_NEXT && library != RTLD_DEFAULT && name[0] == 'c' && name[1] == 'u')
    return driver_symbol_or_hook(library, name);
  return real_dlsym()(library, name);
}

/// Many programs seed their inputs with it.
time_t time(time_t* result) noexcept {
  constexpr time_t kFixedStart = 1'700'000'000;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  static const timespec first = now;
  static const bool is_repeatable = std::getenv(ptxtune::recording::kRepeatableVariable) != nullptr;
  if (is_repeatable) now.tv_sec += kFixedStart - first.tv_sec - (now.tv_nsec < first.tv_nsec ? 1 : 0);
  if (result != nullptr) *result = now.tv_sec;
  return now.tv_sec;
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  auto* const real = PTXTUNE_REAL(cuGetProcAddress_v2);
  const CUresult result = real(name, function, version, flags, status);
  if (result == CUDA_SUCCESS) {
    ptxtune::recorder::substitute(name, function, flags,
                                  [&](void** other, int when) { return real(name, other, when, flags, nullptr); });
  }
  return result;
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  auto* const real = PTXTUNE_REAL(cuGetProcAddress);
  const CUresult result = real(name, function, version, flags);
  if (result == CUDA_SUCCESS) {
    ptxtune::recorder::substitute(name, function, flags,
                                  [&](void** other, int when) { return real(name, other, when, flags); });
  }
  return result;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

namespace ptxtune::recorder {
namespace {
const Hooks kLookUpHooks{PTXTUNE_HOOK(cuGetProcAddress_v2),
                         hook_of<&::cuGetProcAddress>("cuGetProcAddress", &::cuGetProcAddress, 11030)};
}  // namespace
}  // namespace ptxtune::recorder
