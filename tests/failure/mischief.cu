// Kernels that should write twice `in` to `out`, and the ways in which they fail to. Each takes about `ns` nanoseconds.
// The drills in scripts/bench/ use them too.
#define KERNEL(name) extern "C" __global__ void name(float* out, float* in, int n, unsigned ns)

namespace {

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned long long now() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ void wait_ns(unsigned long long ns) {
  if (thread_index() != 0 || ns == 0) return;
  for (const unsigned long long start = now(); now() - start < ns;) {
  }
}

/// Gives up after 30 s, so that a broken watchdog cannot hold a shared card.
__device__ void spin() { wait_ns(30'000'000'000); }

__device__ void write_doubles(float* out, const float* in, int n, unsigned ns) {
  if (thread_index() < n) out[thread_index()] = 2 * in[thread_index()];
  wait_ns(ns);
}

/// For the first thread, how often this kernel has been launched, this time included; 0 for the others.
template <int kKernel>
__device__ unsigned launch_number() {
  static unsigned launches;
  return thread_index() == 0 ? ++launches : 0;
}

/// The compiler cannot see that it is null.
__device__ float* null_pointer(int n) { return reinterpret_cast<float*>(static_cast<unsigned long long>(n >> 30)); }

}  // namespace

KERNEL(good) { write_doubles(out, in, n, ns); }
KERNEL(also_good) { write_doubles(out, in, n, ns); }

KERNEL(writes_half) { write_doubles(out, in, n / 2, ns); }
KERNEL(writes_nothing) {}

KERNEL(nan_at_7) {
  write_doubles(out, in, n, ns);
  if (thread_index() == 7) out[7] = __int_as_float(0x7fc00000);
}

KERNEL(infinity_at_9) {
  write_doubles(out, in, n, ns);
  if (thread_index() == 9) out[9] = __int_as_float(0x7f800000);
}

KERNEL(writes_past_end) {
  write_doubles(out, in, n, ns);
  if (thread_index() == 0) out[n] = 1;
}

KERNEL(writes_before_start) {
  write_doubles(out, in, n, ns);
  if (thread_index() == 0) out[-1] = 1;
}

KERNEL(writes_input) {
  write_doubles(out, in, n, ns);
  if (thread_index() == 3) in[3] = -1;
}

KERNEL(right_once) {
  write_doubles(out, in, n, ns);
  if (launch_number<0>() > 1) out[0] = -1;
}

/// Stays right through a brief first measurement without batches, and goes wrong among the finalists.
KERNEL(right_20_times) {
  write_doubles(out, in, n, ns);
  if (launch_number<1>() > 20) out[0] = -1;
}

KERNEL(null_store) { *null_pointer(n) = 1; }
KERNEL(misaligned_load) { *out = *reinterpret_cast<volatile float*>(reinterpret_cast<char*>(in) + (n > 0)); }
KERNEL(traps) { __trap(); }

KERNEL(traps_late) {
  wait_ns(ns);
  if (thread_index() == 0) __trap();
}

KERNEL(faults_on_launch_20) {
  write_doubles(out, in, n, ns);
  if (launch_number<2>() == 20) *null_pointer(n) = 1;
}

KERNEL(spins) { spin(); }

KERNEL(spins_on_launch_5) {
  write_doubles(out, in, n, ns);
  if (launch_number<3>() == 5) spin();
}

KERNEL(spins_on_launch_50) {
  write_doubles(out, in, n, ns);
  if (launch_number<4>() == 50) spin();
}

/// Passes its answer through the last word of dynamic shared memory.
KERNEL(uses_shared) {
  extern __shared__ float words[];
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  if (threadIdx.x == 0) words[bytes / 4 - 1] = 2;
  __syncthreads();
  if (thread_index() < n) out[thread_index()] = words[bytes / 4 - 1] * in[thread_index()];
}

KERNEL(doubles_in_place) { write_doubles(out, out, n, ns); }

extern "C" __global__ void copies(uint4* out, const uint4* in, int vectors) {
  for (int i = thread_index(); i < vectors; i += gridDim.x * blockDim.x) out[i] = in[i];
}
