%% choose
/* `at` holds the constants that may take any value: ${free_names}.
   Problems are of one family when they agree in the other constants. */
${table} long long ${name}_sizes[${problem_count}][${free_count} + 1] = {
${sizes}};
${table} int ${name}_families[${problem_count}] = {${families}};
${table} int ${name}_chosen[${problem_count}] = {${chosen}};
/* By problem and kernel: how much slower than the winner. -1: it may not serve next to this problem. */
${table} double ${name}_losses[${problem_count}][${kernel_count}] = {
${losses}};

/* Whether the constraints allow this kernel. */
${function} int ${name}_allows(int kernel, const long long* at) {
  int faults = 0, holds = 1;
  int* const bad = &faults;
  (void)kernel, (void)at;
${constraints}  return holds && !*bad;
}

/* The kernel for a problem, or -1. */
${function} int ${name}_choose(int family, const long long* at) {
  double gaps[${problem_count}] = {0}, worst[${kernel_count}] = {0};
  int open = 0, best = -1;
  for (int p = 0; p < ${problem_count}; ++p) {
    int same = 1;
    if (${name}_families[p] != family) continue;
    gaps[p] = 1;
    for (int c = 0; c != ${free_count}; ++c) {
      gaps[p] *= ptxtune_apart((double)at[c], (double)${name}_sizes[p][c]);
      same = same && at[c] == ${name}_sizes[p][c];
    }
    if (same) return ${name}_chosen[p];
    ++open;
  }
  if (open == 0) return -1;
  /* The nearest problem is a side, and hides those behind it. The nearest of the rest is the next side. */
  while (open > 0) {
    int side = -1;
    for (int p = 0; p < ${problem_count}; ++p) {
      if (gaps[p] > 0 && (side < 0 || gaps[p] < gaps[side])) side = p;
    }
    for (int k = 0; k < ${kernel_count}; ++k) {
      const double loss = ${name}_losses[side][k];
      if (worst[k] >= 0 && (loss < 0 || loss > worst[k])) worst[k] = loss;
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
  for (int k = 0; k < ${kernel_count}; ++k) {
    if (worst[k] >= 0 && (best < 0 || worst[k] < worst[best]) && ${name}_allows(k, at)) best = k;
  }
  return best;
}
%% constraint
  if (kernel == ${kernel}) holds = holds && ${holds};
%% row of any table
  {${cells}},
