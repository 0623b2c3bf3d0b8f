/* Prints the ID that serves each problem, given as DTYPE,M,N. It takes a launcher or a header. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuned.h"

#if defined(PICK_0_TILE) && defined(__cplusplus)
static_assert(pick_select(PICK_0_TUNED_GPU, 90, "none", 3, 3) == nullptr, "");
#endif

int main(int argc, char** argv) {
  for (int at = 1; at < argc; ++at) {
    const char* dtype = strtok(argv[at], ",");
    const long long m = atoll(strtok(NULL, ",")), n = atoll(strtok(NULL, ","));
#ifdef PICK_0_TILE
    const pick_config* config = pick_select("another GPU", 90, dtype, m, n);
    const char* id = config ? config->tuned_id : NULL;
#else
    const char* id = pick_choice({dtype, m, n});
#endif
    printf("%s ", id ? id : "none");
  }
  return 0;
}
