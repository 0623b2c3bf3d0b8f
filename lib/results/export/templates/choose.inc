%% choose
/* `at` holds the free constants (${free_names}), the derived ones, each buffer's alignment, and whether the floats are
   the tuned ones. Problems are of one family when they agree in the other constants. */
${table} long long ${name}_sizes[${problem_count}][${free_count} + 1] = {
${sizes}};
${table} int ${name}_families[${problem_count}] = {${families}};
${table} int ${name}_chosen[${problem_count}] = {${chosen}};
${table} int ${name}_kernel_families[${kernel_count}] = {${kernel_families}};
${table} int ${name}_is_start[${kernel_count}] = {${starts}};
/* By problem and kernel: how much slower than the winner. -1: it was not tried. -2: it failed, or is forbidden. */
${table} double ${name}_losses[${problem_count}][${kernel_count}] = {
${losses}};

/* What a kernel needs that this call lacks, or a null pointer. At a `tuned` problem, its verdict there counts. */
${function} const char* ${name}_lacks(int kernel, const long long* at, int tuned) {
  const int was_timed = tuned >= 0 && ${name}_losses[tuned][kernel] >= 0;
  int faults = 0;
  int* const bad = &faults;
  (void)at, (void)was_timed, (void)bad;
  if (tuned >= 0 && ${name}_losses[tuned][kernel] <= -2) return "a problem at which it did not fail";
${needs}  return ${none};
}

/* The tuned problem that this is, or -1. */
${function} int ${name}_problem_at(int family, const long long* at) {
  for (int p = 0; p < ${problem_count}; ++p) {
    int same = ${name}_families[p] == family;
    for (int c = 0; same && c != ${free_count}; ++c) same = at[c] == ${name}_sizes[p][c];
    if (same) return p;
  }
  return -1;
}

/* Sets each kernel's place in the order of choice: at first, its worst loss on the problem's sides. */
${function} void ${name}_judge(int family, const long long* at, double* worst) {
  double gaps[${problem_count}] = {0};
  int standing[${kernel_count}] = {0}; /* 1: it has a time. -1: it lost to `start`. */
  int open = 0, start = -1;
  for (int k = 0; k < ${kernel_count}; ++k) {
    if (${name}_is_start[k] && ${name}_kernel_families[k] == family) start = k;
  }
  for (int p = 0; p < ${problem_count}; ++p) {
    if (${name}_families[p] != family) continue;
    gaps[p] = 1, ++open;
    for (int c = 0; c != ${free_count}; ++c) {
      if (at[c] != ${name}_sizes[p][c]) gaps[p] *= ptxtune_apart((double)at[c], (double)${name}_sizes[p][c]);
    }
  }
  /* The nearest problem is a side, and hides those behind it. The nearest of the rest is the next side. */
  while (open > 0) {
    int side = 0;
    double least = DBL_MAX;
    for (int p = 0; p < ${problem_count}; ++p) {
      if (gaps[p] > 0 && gaps[p] < least) side = p, least = gaps[p];
    }
    if (least >= DBL_MAX) break;
    for (int k = 0; k < ${kernel_count}; ++k) {
      const double loss = ${name}_losses[side][k], of_start = start < 0 ? -1 : ${name}_losses[side][start];
      if (loss >= 0 && standing[k] >= 0) standing[k] = of_start >= 0 && loss > of_start ? -1 : 1;
      /* Where it was not tried, it is taken to be twice as slow as the winner. */
      if (loss > -2) worst[k] = ptxtune_real_max(worst[k], loss < 0 ? 1 : loss);
    }
    for (int p = 0; p < ${problem_count}; ++p) {
      int hidden = gaps[p] > 0;
      for (int c = 0; hidden && c != ${free_count}; ++c) {
        const long long near_size = ${name}_sizes[side][c], far_size = ${name}_sizes[p][c];
        hidden = near_size == at[c] || (near_size < at[c] ? far_size < at[c] : far_size > at[c]);
      }
      if (hidden) gaps[p] = 0, --open;
    }
  }
  /* After those that have shown their speed comes `start`, and then the rest. */
  for (int k = 0; k < ${kernel_count}; ++k) worst[k] += standing[k] > 0 ? 0 : k == start ? 1e9 : 2e9;
}

/* The best kernel that may serve this call, after `skipped` better ones. -1 where there is none. */
${function} int ${name}_choose(int family, const long long* at, int skipped) {
  double ranks[${kernel_count}] = {0};
  const int tuned = ${name}_problem_at(family, at);
  ${name}_judge(family, at, ranks);
  for (int k = 0; k < ${kernel_count}; ++k) {
    if (tuned >= 0) ranks[k] = k == ${name}_chosen[tuned] ? 0 : ranks[k] + 1;
    if (${name}_kernel_families[k] != family) ranks[k] = -1;
  }
  for (;;) {
    int best = -1;
    for (int k = 0; k < ${kernel_count}; ++k) {
      if (ranks[k] >= 0 && (best < 0 || ranks[k] < ranks[best])) best = k;
    }
    if (best < 0) return -1;
    if (!${name}_lacks(best, at, tuned) && skipped-- == 0) return best;
    ranks[best] = -1;
  }
}
%% needs_of_kernel
  if (kernel == ${kernel}) {
${needs}  }
%% need
    if (!(${holds}) || *bad) return ${words};
%% row of any table
  {${cells}},
