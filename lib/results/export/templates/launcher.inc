%% launcher
// Tuned kernels with their machine code, written by `ptxtune export`. Do not edit.
// It needs C++17, and cuda.h of CUDA 12 or later. Link with -lcuda.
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
#include <cstdlib>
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
/// outside graph capture. Gives CUDA_ERROR_INVALID_VALUE, with nothing queued, for a call that no kernel here may serve.
inline CUresult ${name}_launch(CUstream stream, ${name}_problem problem${parameters});

/// Why that call would not be queued, as a sentence. Empty for one that would.
inline std::string ${name}_why_refused(CUstream stream, ${name}_problem problem${parameters});

/// How large each buffer must be for this problem, whichever kernel serves it. It loads the code too.
inline CUresult ${name}_get_sizes(${name}_problem problem, ${name}_sizes* sizes);

/// The ID of the configuration that serves this problem with well aligned buffers, or a null pointer.
/// With no current context, it answers for the first GPU above. With one, it loads the code.
inline const char* ${name}_choice(${name}_problem problem);

namespace ${name}_detail {

inline constexpr int kModules = ${module_count}, kFunctions = ${function_count}, kVariables = ${variable_count};
inline constexpr std::size_t kBuffers = ${buffer_count}, kDescribed = ${described_count};

${arithmetic}
${runtime}
struct Kernel {
  const char* id;
  void (*measure)(Call& call, const long long* at, std::size_t* bytes);
  void (*run)(Call& call, const long long* at, const CUdeviceptr* buffers);
};

/// A call, as far as the choice depends on it.
struct Description {
  int target;
  int family;
  long long at[kDescribed];
};

/// The kernels for one GPU.
struct Target {
  const char* gpu;  ///< Null for PTX, which is for any other.
  int capability;
  const char* needs;  ///< The driver.
  const char* exact;  ///< The values of the constants that are part of the code.
  const Kernel* kernels;
  const int* families;  ///< By kernel.
  int kernel_count;
  Description (*describe)(const ${name}_problem& problem, const CUdeviceptr* buffers);
  int (*choose)(int family, const long long* at, int skipped);
  const char* (*lacks)(int kernel, const long long* at, int tuned);
  int (*tuned_problem)(int family, const long long* at);
  void (*load)(Loader& load);
};

constexpr long long aligned_to(CUdeviceptr address, CUdeviceptr enough) {
  return static_cast<long long>((address | enough) & ~((address | enough) - 1));
}

${code}
${target_code}
inline constexpr Target targets[] = {
${target_rows}};

/// How well a target suits a GPU. An older GPU's machine code may not load, and PTX then stands in.
enum Fit { kUnfit, kAsPtx, kOfAnOlderGpu, kOfItsCapability, kOfItsModel };

/// The target that fits best, among those below `ceiling`. -1 where there is none.
inline int target_for(Loader& load, int ceiling, Fit& fit) {
  char name[256] = {};
  if (load.ok()) load.result = cuDeviceGetName(name, sizeof name - 1, load.device);
  const int capability = load.capability();
  int best = -1, index = 0;
  fit = kUnfit;
  for (const Target& target : targets) {
    Fit own = target.capability / 10 == capability / 10 && target.capability < capability ? kOfAnOlderGpu : kUnfit;
    if (target.gpu == nullptr) own = kAsPtx;
    else if (target.capability == capability) own = std::strcmp(target.gpu, name) == 0 ? kOfItsModel : kOfItsCapability;
    if (own > fit && own < ceiling) best = index, fit = own;
    ++index;
  }
  return best;
}

inline void load_all(Loader& load) {
  Fit fit = kUnfit;
  for (int ceiling = kOfItsModel + 1;; ceiling = fit) {
    load.context.target = target_for(load, ceiling, fit);
    if (load.ok() && load.context.target < 0) load.result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (load.ok()) targets[load.context.target].load(load);
    if (load.ok() || fit != kOfAnOlderGpu || load.result == CUDA_ERROR_OUT_OF_MEMORY) return;
    load.unload();
    load.result = CUDA_SUCCESS;
  }
}

/// Each thread remembers its recent choices, so that a large table costs no more than a small one.
inline int first_choice(const Description& wanted) {
  struct Recent {
    Description call;
    int kernel;  ///< Counted from 1.
  };
  thread_local Recent recent[64] = {};
  std::uint64_t hash = static_cast<std::uint64_t>(wanted.family);
  for (const long long size : wanted.at) hash = (hash ^ static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15ULL;
  Recent& slot = recent[hash >> 58];
  if (slot.kernel == 0 || std::memcmp(&slot.call, &wanted, sizeof wanted) != 0)
    slot = {wanted, targets[wanted.target].choose(wanted.family, wanted.at, 0) + 1};
  return slot.kernel - 1;
}

/// Offers the call to each kernel that may serve it, the best first, until `takes` says that one has.
template <typename Takes>
CUresult offer(CUstream stream, const ${name}_problem& problem, const CUdeviceptr* buffers, bool is_rehearsal, const Takes& takes) {
  Context* context = nullptr;
  if (const CUresult result = current_context(context); result != CUDA_SUCCESS) return result;
  const Target& target = targets[context->target];
  const Description wanted = target.describe(problem, buffers);
  const double floats[] = {${float_values}0};
  for (int skipped = 0, kernel = first_choice(wanted); kernel >= 0; kernel = target.choose(wanted.family, wanted.at, ++skipped)) {
    Call call{*context, stream, floats, is_rehearsal};
    if (takes(target.kernels[kernel], call, wanted.at)) return call.result;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

inline std::string why_not_loaded(CUresult result) {
  const char* name = nullptr;
  const std::string error = cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "error " + std::to_string(result);
  const auto context = std::make_unique<Context>();
  Loader load{*context};
  if (cuCtxGetDevice(&load.device) != CUDA_SUCCESS) return "This thread has no current CUDA context (" + error + ").";
  load_all(load);
  load.unload();
  if (context->target < 0) return "No kernel was tuned for this GPU, and the spec has no `start` whose PTX could stand in.";
  return "The code does not load on this GPU (" + error + "). " + targets[context->target].needs + ".";
}

inline std::string why_refused(CUstream stream, [[maybe_unused]] const ${name}_problem& problem, const CUdeviceptr* buffers) {
  Context* context = nullptr;
  if (const CUresult result = current_context(context); result != CUDA_SUCCESS) return why_not_loaded(result);
  std::set<std::string> needs;
  const CUresult result = offer(stream, problem, buffers, true, [&](const Kernel& kernel, Call& call, const long long* at) {
    kernel.run(call, at, buffers);
    if (!call.ok()) needs.insert(call.lacks);
    return call.ok();
  });
  if (result == CUDA_SUCCESS) return "";
  const Target& target = targets[context->target];
  const Description wanted = target.describe(problem, buffers);
  for (int kernel = 0; kernel < target.kernel_count; ++kernel) {
    const char* lacks = target.families[kernel] == wanted.family ? target.lacks(kernel, wanted.at, target.tuned_problem(wanted.family, wanted.at)) : nullptr;
    if (lacks != nullptr) needs.insert(lacks);
  }
  std::string sentence = std::string("No kernel serves this call")${problem_text};
  const char* joint = ": it would take ";
  for (const std::string& need : needs) sentence += std::exchange(joint, "; or ") + need;
  return sentence + (needs.empty() ? joint + std::string(target.exact) : "") + ".";
}

}  // namespace ${name}_detail

inline CUresult ${name}_launch(CUstream stream, ${name}_problem problem${parameters}) {
  const CUdeviceptr buffers[] = {${addresses}};
  return ${name}_detail::offer(stream, problem, buffers, false, [&](const auto& kernel, auto& call, const long long* at) {
    kernel.run(call, at, buffers);
    return call.faults == 0;
  });
}

inline std::string ${name}_why_refused(CUstream stream, ${name}_problem problem${parameters}) {
  const CUdeviceptr buffers[] = {${addresses}};
  return ${name}_detail::why_refused(stream, problem, buffers);
}

inline CUresult ${name}_get_sizes(${name}_problem problem, ${name}_sizes* sizes) {
  if (sizes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUdeviceptr aligned[${name}_detail::kBuffers + 1] = {};
  std::size_t bytes[${name}_detail::kBuffers + 1] = {};
  bool is_served = false;
  const CUresult result = ${name}_detail::offer(nullptr, problem, aligned, true, [&](const auto& kernel, auto& call, const long long* at) {
    std::size_t own[${name}_detail::kBuffers + 1] = {};
    kernel.measure(call, at, own);
    for (std::size_t i = 0; call.ok() && i != ${name}_detail::kBuffers; ++i) bytes[i] = own[i] > bytes[i] ? own[i] : bytes[i];
    is_served = is_served || call.ok();
    return false;
  });
  if (is_served) *sizes = {${size_values}};
  return is_served ? CUDA_SUCCESS : result;
}

inline const char* ${name}_choice(${name}_problem problem) {
  ${name}_detail::Context* context = nullptr;
  unsigned long long id = 0;
  if (cuCtxGetId(nullptr, &id) == CUDA_SUCCESS && ${name}_detail::current_context(context) != CUDA_SUCCESS) return nullptr;
  const CUdeviceptr aligned[${name}_detail::kBuffers + 1] = {};
  const auto& target = ${name}_detail::targets[context != nullptr ? context->target : 0];
  const int kernel = ${name}_detail::first_choice(target.describe(problem, aligned));
  return kernel >= 0 ? target.kernels[kernel].id : nullptr;
}

}  // namespace ptxtune_${digest}

#endif
%% target
namespace target_${index} {

${chooser}
${kernels}inline constexpr Kernel kernels[] = {
${kernel_rows}};

inline Description describe([[maybe_unused]] const ${name}_problem& problem, [[maybe_unused]] const CUdeviceptr* buffers) {
  return {${index}, ${family}, {${description}}};
}

inline void load_code(Loader& load) {
${loads}}

}  // namespace target_${index}

%% target_row
  {${gpu}, ${capability}, ${needs}, ${exact},
   target_${index}::kernels, target_${index}::tuned_kernel_families, ${kernel_count}, target_${index}::describe, target_${index}::tuned_choose,
   target_${index}::tuned_lacks, target_${index}::tuned_problem_at, target_${index}::load_code},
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
%% derived_member
  ${type} ${name};  ///< Leave it 0, to have it worked out.
%% float_member
  double ${name} = ${value};
%% kernel_row
  {${id}, measure_${kernel}, run_${kernel}},
%% machine_code
inline constexpr std::uint64_t code_${image}[] = {${words}
};
%% load_code
  load.code(${module}, code_${image});
%% load_ptx
  load.ptx(${module}, code_${image});
%% load_function
  load.function(${function}, ${module}, ${entry}, ${shared_bytes}, ${large_clusters});
%% load_variable
  load.variable(${variable}, ${module}, ${name});
%% load_value
  load.set(${variable}, ${bytes}, ${count});
