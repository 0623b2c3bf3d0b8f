%% header
/* The winning configurations, written by `ptxtune export`. Do not edit. */
#if !defined(PTXTUNE_TUNED_HELPERS) && !defined(__CUDACC_RTC__)
#define PTXTUNE_TUNED_HELPERS
#if defined(__cplusplus) && __cplusplus >= 201402L
#define PTXTUNE_TUNED_TABLE static constexpr
#define PTXTUNE_TUNED_FUNCTION static inline constexpr
#define PTXTUNE_TUNED_NONE nullptr
#else
#define PTXTUNE_TUNED_TABLE static const
#define PTXTUNE_TUNED_FUNCTION static inline
#define PTXTUNE_TUNED_NONE 0
#endif

PTXTUNE_TUNED_FUNCTION int ptxtune_same_text(const char* a, const char* b) {
  if (!a) return 0;
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

/* The larger of two sizes over the smaller. */
PTXTUNE_TUNED_FUNCTION double ptxtune_size_gap(double a, double b) {
  return a > 0 && b > 0 ? (a > b ? a / b : b / a) : 1 + (a > b ? a - b : b - a);
}

/* 0 for the same model; then the same compute capability, older ones and newer ones, the nearest first. */
PTXTUNE_TUNED_FUNCTION int ptxtune_gpu_gap(int same_name, int wanted, int tuned) {
  return same_name ? 0 : tuned <= wanted ? 1 + wanted - tuned : 10000 + tuned - wanted;
}
#endif
%% header_kernel is named by content: two exports under one prefix then fail to compile, and neither is silently skipped.

#ifndef PTXTUNE_TUNED_${digest}
#define PTXTUNE_TUNED_${digest}
${text}#endif
%% header_comment
/* ${text} */
%% macro
#define ${name} ${value}
%% winners: members and parameters have prefixes, as the dimensions' own names are macros where the kernel is compiled.

#ifndef __CUDACC_RTC__ /* NVRTC takes no host functions. */
typedef struct ${prefix}_config {
${members}  const char* tuned_id;
  const char* tuned_gpu;
  int tuned_compute_capability; /* 90 for 9.0 */
  double tuned_median_ms;
  int tuned_checked;  /* 0: nothing shows that its outputs are right */
  int tuned_replayed; /* 1: chosen from a recording, not measured */
} ${prefix}_config;

enum { ${prefix}_config_count = ${count} };
PTXTUNE_TUNED_TABLE ${prefix}_config ${prefix}_configs[${count}] = {
${rows}};

/* The winner for exactly this GPU model and problem, or a null pointer. */
PTXTUNE_TUNED_FUNCTION const ${prefix}_config* ${prefix}_find(const char* gpu_name${parameters}) {
  for (int at = 0; at < ${count}; ++at) {
    const ${prefix}_config* entry = &${prefix}_configs[at];
    if (ptxtune_same_text(gpu_name, entry->tuned_gpu)${same_problem}) return entry;
  }
  return PTXTUNE_TUNED_NONE;
}

${sweeps}${select_comment}PTXTUNE_TUNED_FUNCTION const ${prefix}_config* ${prefix}_select(const char* gpu_name, int compute_capability${parameters}) {
  int chosen = 0, least_gpu_gap = 0;
  double least_size_gap = 0;
  for (int at = 0; at < ${count}; ++at) {
    const ${prefix}_config* entry = &${prefix}_configs[at];
    const int same_name = ptxtune_same_text(gpu_name, entry->tuned_gpu);
    const int gpu_gap = ptxtune_gpu_gap(same_name, compute_capability, entry->tuned_compute_capability);
    const double size_gap = 1${size_gap};
    if (at == 0 || gpu_gap < least_gpu_gap || (gpu_gap == least_gpu_gap && size_gap < least_size_gap)) {
      chosen = at;
      least_gpu_gap = gpu_gap;
      least_size_gap = size_gap;
    }
  }
${between}  return &${prefix}_configs[chosen];
}
#endif
%% select_nearest
/* The winner for the nearest GPU and then the nearest problem; never null. It was checked only for its own problem. */
%% select_by_sides
/* For the nearest GPU, the choice from the tuned problems on each side; null where none may serve this one. */
%% sweep
#ifndef PTXTUNE_TUNED_ARITHMETIC
#define PTXTUNE_TUNED_ARITHMETIC
#include <float.h>
#include <limits.h>
#include <math.h>
${arithmetic}#endif

${chooser}
PTXTUNE_TUNED_TABLE ${prefix}_config ${name}_kernels[${count}] = {
${rows}};

%% between_sizes
  if (ptxtune_same_text(${prefix}_configs[chosen].tuned_gpu, ${gpu}) && !${prefix}_find(${gpu}${arguments})) {
    const long long sizes[] = {${free_values}};
    const int kernel = ${name}_choose(${family}, sizes);
    return kernel < 0 ? PTXTUNE_TUNED_NONE : &${name}_kernels[kernel];
  }
