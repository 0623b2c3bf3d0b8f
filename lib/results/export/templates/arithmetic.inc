%% arithmetic
/* The spec's arithmetic. Overflow and division by zero set *bad. */
${function} long long ptxtune_fault(int* bad) {
  *bad = 1;
  return 0;
}
${function} long long ptxtune_add(long long a, long long b, int* bad) {
  return (b > 0 ? a > LLONG_MAX - b : a < LLONG_MIN - b) ? ptxtune_fault(bad) : a + b;
}
${function} long long ptxtune_subtract(long long a, long long b, int* bad) {
  return (b < 0 ? a > LLONG_MAX + b : a < LLONG_MIN + b) ? ptxtune_fault(bad) : a - b;
}
${function} long long ptxtune_multiply(long long a, long long b, int* bad) {
  const double near_enough = (double)a * (double)b;
  return near_enough > 9.2233720368e18 || near_enough < -9.2233720368e18 ? ptxtune_fault(bad) : a * b;
}
${function} long long ptxtune_modulo(long long a, long long b, int* bad) {
  if (b == 0) return ptxtune_fault(bad);
  if (b == -1) return 0;
  return a % b != 0 && (a % b < 0) != (b < 0) ? a % b + b : a % b;
}
${function} long long ptxtune_floor_divide(long long a, long long b, int* bad) {
  if (b == 0 || (b == -1 && a == LLONG_MIN)) return ptxtune_fault(bad);
  return a / b - (a % b != 0 && (a % b < 0) != (b < 0) ? 1 : 0);
}
${function} long long ptxtune_ceil_divide(long long a, long long b, int* bad) {
  return ptxtune_floor_divide(a, b, bad) + (ptxtune_modulo(a, b, bad) != 0 ? 1 : 0);
}
${function} long long ptxtune_power(long long base, long long exponent, int* bad) {
  long long result = exponent < 0 ? ptxtune_fault(bad) : 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = ptxtune_multiply(result, base, bad);
    if (exponent > 1) base = ptxtune_multiply(base, base, bad);
  }
  return result;
}
${function} long long ptxtune_pow2_floor(long long a, int* bad) {
  long long power = a < 0 ? ptxtune_fault(bad) : a == 0 ? 0 : 1;
  for (; a > 1; a /= 2) power *= 2;
  return power;
}
${function} long long ptxtune_pow2_ceil(long long a, int* bad) {
  const long long below = ptxtune_pow2_floor(a, bad);
  return a == 0 ? 1 : below == a ? a : ptxtune_add(below, below, bad);
}
${function} long long ptxtune_abs(long long a, int* bad) { return a < 0 ? ptxtune_subtract(0, a, bad) : a; }
${function} long long ptxtune_min(long long a, long long b) { return b < a ? b : a; }
${function} long long ptxtune_max(long long a, long long b) { return a < b ? b : a; }

${function} double ptxtune_finite(double a, int* bad) { return a >= -DBL_MAX && a <= DBL_MAX ? a : (double)ptxtune_fault(bad); }
${function} long long ptxtune_truncate(double a, int* bad) {
  return a >= -9223372036854775808.0 && a < 9223372036854775808.0 ? (long long)a : ptxtune_fault(bad);
}
${function} long long ptxtune_floor(double a, int* bad) {
  const long long whole = ptxtune_truncate(a, bad);
  return (double)whole > a ? whole - 1 : whole;
}
${function} long long ptxtune_ceil(double a, int* bad) {
  const long long whole = ptxtune_truncate(a, bad);
  return (double)whole < a ? whole + 1 : whole;
}
${function} long long ptxtune_whole(double a, int* bad) {
  return ptxtune_floor(a, bad) == ptxtune_ceil(a, bad) ? ptxtune_truncate(a, bad) : ptxtune_fault(bad);
}
${function} double ptxtune_real_divide(double a, double b, int* bad) {
  return b < 0 || b > 0 ? ptxtune_finite(a / b, bad) : (double)ptxtune_fault(bad);
}
${function} double ptxtune_real_modulo(double a, double b, int* bad) {
  return a - b * (double)ptxtune_floor(ptxtune_real_divide(a, b, bad), bad);
}
${function} double ptxtune_real_abs(double a) { return a < 0 ? -a : a; }
${function} double ptxtune_real_min(double a, double b) { return b < a ? b : a; }
${function} double ptxtune_real_max(double a, double b) { return a < b ? b : a; }

${function} int ptxtune_is_text(const char* given, const char* text) {
  if (!given) return 0;
  while (*given && *given == *text) ++given, ++text;
  return *given == *text;
}

/* The larger of two sizes over the smaller. */
${function} double ptxtune_apart(double a, double b) {
  return a > 0 && b > 0 ? (a > b ? a / b : b / a) : 1 + (a > b ? a - b : b - a);
}
