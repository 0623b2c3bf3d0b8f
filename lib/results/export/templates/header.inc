%% header: a program may hold headers of earlier releases too, so a changed block of helpers needs a new guard and new names.
/* The winning configurations, written by `ptxtune export`. Do not edit. */
#if !defined(PTXTUNE_TUNED_LOOKUP) && !defined(__CUDACC_RTC__)
#define PTXTUNE_TUNED_LOOKUP
#if defined(__cplusplus) && __cplusplus >= 201402L
#define PTXTUNE_TUNED_TABLE static constexpr
#define PTXTUNE_TUNED_FUNCTION static inline constexpr
#define PTXTUNE_TUNED_NONE nullptr
#else
#define PTXTUNE_TUNED_TABLE static const
#define PTXTUNE_TUNED_FUNCTION static inline
#define PTXTUNE_TUNED_NONE 0
#endif

PTXTUNE_TUNED_FUNCTION int ptxtune_equal_text(const char* a, const char* b) {
  if (!a) return 0;
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

/* 0 for the same model; then the same compute capability, older ones and newer ones, the nearest first. */
PTXTUNE_TUNED_FUNCTION int ptxtune_gpu_distance(int same_name, int wanted, int tuned) {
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
  int tuned_alignment; /* The bytes that its most demanding buffer must be aligned to */
} ${prefix}_config;

enum { ${prefix}_config_count = ${count} };
PTXTUNE_TUNED_TABLE ${prefix}_config ${prefix}_configs[${count}] = {
${rows}};

/* The winner for exactly this GPU model and problem, or a null pointer. */
PTXTUNE_TUNED_FUNCTION const ${prefix}_config* ${prefix}_find(const char* gpu_name${parameters}) {
  for (int at = 0; at < ${count}; ++at) {
    const ${prefix}_config* entry = &${prefix}_configs[at];
    if (ptxtune_equal_text(gpu_name, entry->tuned_gpu)${same_problem}) return entry;
  }
  return PTXTUNE_TUNED_NONE;
}

${tables}/* A configuration that was checked for this problem with the tuned floats, and for buffers whose addresses are all multiples of `alignment`.
   It comes from the nearest GPU that has one. A null pointer where none has. */
PTXTUNE_TUNED_FUNCTION const ${prefix}_config* ${prefix}_select_aligned(const char* gpu_name, int compute_capability, int alignment${parameters}) {
  const ${prefix}_config* chosen = PTXTUNE_TUNED_NONE;
  int least_gap = 0;
  alignment &= -alignment;
  for (int at = 0; at < ${count}; ++at) {
    const ${prefix}_config* entry = &${prefix}_configs[at];
    const int gap = ptxtune_gpu_distance(ptxtune_equal_text(gpu_name, entry->tuned_gpu), compute_capability, entry->tuned_compute_capability);
    if ((!chosen || gap < least_gap) && alignment >= entry->tuned_alignment${same_problem}) chosen = entry, least_gap = gap;
  }
${choices}  return chosen;
}

/* The same for buffers as cudaMalloc gives them. */
PTXTUNE_TUNED_FUNCTION const ${prefix}_config* ${prefix}_select(const char* gpu_name, int compute_capability${parameters}) {
  return ${prefix}_select_aligned(gpu_name, compute_capability, ${any_alignment}${arguments});
}
#endif
%% table
#ifndef PTXTUNE_TUNED_ARITHMETIC
#define PTXTUNE_TUNED_ARITHMETIC
#include <float.h>
#include <limits.h>
#include <math.h>
${arithmetic}#endif

${chooser}
PTXTUNE_TUNED_TABLE ${prefix}_config ${name}_kernels[${count}] = {
${rows}};

%% choice_by_table
  {
    const long long at[] = {${description}};
    const int gap = ptxtune_gpu_distance(ptxtune_equal_text(gpu_name, ${name}_kernels[0].tuned_gpu), compute_capability, ${name}_kernels[0].tuned_compute_capability);
    const int kernel = !chosen || gap < least_gap ? ${name}_choose(${family}, at, 0) : -1;
    if (kernel >= 0) chosen = &${name}_kernels[kernel], least_gap = gap;
  }
