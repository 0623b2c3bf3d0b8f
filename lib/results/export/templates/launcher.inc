%% launcher
// Tuned kernels with their machine code, written by `ptxtune export`. Do not edit.
// It needs C++17, and cuda.h and a driver of CUDA 12 or later. Link with -lcuda.
${comments}#ifndef PTXTUNE_LAUNCHER_${digest}
#define PTXTUNE_LAUNCHER_${digest}

#include <cuda.h>

#include <array>
#include <atomic>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

// Named by content, so that the linker never mixes two exports.
inline namespace ptxtune_${digest} {

struct ${name}_problem {
${problem_members}};

/// In bytes.
struct ${name}_sizes {
${size_members}};

/// Queues the kernel on `stream`, in the current context. The first call in a context loads the code; make that one
/// outside graph capture. Gives CUDA_ERROR_INVALID_VALUE for a problem that no kernel here may serve.
inline CUresult ${name}_launch(CUstream stream, ${name}_problem problem${parameters});

/// How large each buffer must be for this problem. It loads the code too.
inline CUresult ${name}_get_sizes(${name}_problem problem, ${name}_sizes* sizes);

/// The ID of the configuration that serves this problem, or a null pointer. It needs no context.
inline const char* ${name}_choice(${name}_problem problem);

namespace ${name}_detail {

inline constexpr int kModules = ${module_count}, kFunctions = ${function_count}, kVariables = ${variable_count};

${arithmetic}
${chooser}
${runtime}
${kernels}
struct Kernel {
  const char* id;
  void (*measure)(Call& call, const long long* at, std::size_t* bytes);
  void (*run)(Call& call, const long long* at, const CUdeviceptr* buffers);
};
inline constexpr Kernel kernels[] = {
${kernel_rows}};

struct Choice {
  long long at[${free_count} + 1];
  int family;
  const Kernel* kernel;
};

/// Each thread remembers its recent choices, so that a large table costs no more than a small one.
inline Choice choice_for([[maybe_unused]] const ${name}_problem& problem) {
  Choice wanted{{${free_values}}, ${family}, nullptr};
  std::uint64_t hash = static_cast<std::uint64_t>(wanted.family);
  for (const long long size : wanted.at) hash = (hash ^ static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15ULL;
  thread_local Choice recent[64] = {};
  Choice& slot = recent[hash >> 58];
  if (slot.kernel == nullptr || slot.family != wanted.family || std::memcmp(slot.at, wanted.at, sizeof slot.at) != 0) {
    const int kernel = tuned_choose(wanted.family, wanted.at);
    if (kernel >= 0) wanted.kernel = &kernels[kernel];
    slot = wanted;
  }
  return slot;
}

template <typename Action>
CUresult with_kernel(CUstream stream, const ${name}_problem& problem, const Action& action) {
  Context* context = nullptr;
  if (const CUresult result = current_context(context); result != CUDA_SUCCESS) return result;
  const Choice choice = choice_for(problem);
  if (choice.kernel == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Call call{*context, stream};
  action(*choice.kernel, call, choice.at);
  return call.status();
}

${code}
inline void load_all(Loader& load) {
${loads}}

}  // namespace ${name}_detail

inline CUresult ${name}_launch(CUstream stream, ${name}_problem problem${parameters}) {
  const CUdeviceptr buffers[] = {${addresses}};
  return ${name}_detail::with_kernel(stream, problem, [&](const auto& kernel, auto& call, const long long* at) {
    kernel.run(call, at, buffers);
  });
}

inline CUresult ${name}_get_sizes(${name}_problem problem, ${name}_sizes* sizes) {
  if (sizes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return ${name}_detail::with_kernel(nullptr, problem, [&](const auto& kernel, auto& call, const long long* at) {
    std::size_t bytes[${buffer_count} + 1] = {};
    kernel.measure(call, at, bytes);
    if (call.ok()) *sizes = {${size_values}};
  });
}

inline const char* ${name}_choice(${name}_problem problem) {
  const auto* kernel = ${name}_detail::choice_for(problem).kernel;
  return kernel != nullptr ? kernel->id : nullptr;
}

}  // namespace ptxtune_${digest}

#endif
%% comment, whose end cannot join the next line to it
// ${text}.
%% run_warning
//   WARNING. ${text}
%% launcher_warning
// WARNING. ${text}
%% member of a struct
  ${type} ${name};
%% exact_member
  ${type} ${name};  ///< Only a value that was tuned.
%% kernel_row
  {${id}, measure_${kernel}, run_${kernel}},
%% machine_code
inline constexpr std::uint64_t code_${image}[] = {${words}
};
%% load_code
  load.code(${module}, code_${image});
%% load_function
  load.function(${function}, ${module}, ${entry}, ${shared_bytes}, ${large_clusters});
%% load_variable
  load.variable(${variable}, ${module}, ${name});
%% load_value
  load.set(${variable}, ${bytes}, ${count});
