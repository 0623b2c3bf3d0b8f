%% call
struct Shape {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  std::array<unsigned, 3> cluster;  ///< Zeros for none.
  unsigned blocks_per_sm;
  unsigned shared_bytes;
  bool cooperative;
  bool programmatic;
};

template <typename Value>
void put(unsigned char* target, Value value, std::size_t bytes = sizeof(Value)) {
  std::memcpy(target, &value, bytes);
}

/// An IEEE-style float of 8 or 16 bits, rounded to nearest even.
inline std::uint64_t short_float(double value, int bits, int fraction_bits, bool has_infinity) {
  const std::uint64_t sign_bit = 1ULL << (bits - 1), binade = 1ULL << fraction_bits;
  const std::uint64_t sign = std::signbit(value) ? sign_bit : 0, overflow = sign_bit - (has_infinity ? binade : 1);
  if (std::fpclassify(value) == FP_ZERO) return sign;
  const int least = 2 - (1 << (bits - 2 - fraction_bits));
  const int exponent = std::ilogb(value) > least ? std::ilogb(value) : least;
  const std::uint64_t code = static_cast<std::uint64_t>(exponent - least) * binade +
      static_cast<std::uint64_t>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
  return sign | (code < overflow ? code : overflow);
}

/// One call of the launcher. It works out all its numbers first, so a problem that does not fit queues nothing.
struct Call {
  Context& context;
  CUstream stream;
  int faults = 0;
  CUresult result = CUDA_SUCCESS;

  bool ok() const { return faults == 0 && result == CUDA_SUCCESS; }
  CUresult status() const { return faults != 0 ? CUDA_ERROR_INVALID_VALUE : result; }

  long long within(long long value, long long least, long long most) {
    return value >= least && value <= most ? value : ptxtune_fault(&faults);
  }
  std::size_t amount(long long value) { return static_cast<std::size_t>(within(value, 0, LLONG_MAX)); }
  unsigned count(long long value, long long least = 1) { return static_cast<unsigned>(within(value, least, UINT_MAX)); }

  /// So many blocks for each SM, or as many as are co-resident.
  void fill_sms(int index, Shape& shape) {
    Function& function = context.functions[index];
    const double threads = 1.0 * shape.block[0] * shape.block[1] * shape.block[2];
    if (threads > 1024) faults = 1;
    if (!ok()) return;
    const std::uint64_t question = std::uint64_t{shape.shared_bytes} << 16 | static_cast<std::uint64_t>(threads);
    std::uint64_t answer = function.resident.load(std::memory_order_relaxed);
    if (answer >> 16 != question) {
      int blocks = 0;
      result = cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function.handle, static_cast<int>(threads), shape.shared_bytes);
      if (!ok()) return;
      answer = question << 16 | static_cast<std::uint64_t>(blocks);
      function.resident.store(answer, std::memory_order_relaxed);
    }
    shape.grid[0] = count(ptxtune_min(shape.blocks_per_sm, static_cast<long long>(answer & 0xffff)) * context.sm_count);
  }

  /// Follows fill_sms(). Clusters leave gaps, so fewer blocks may be co-resident.
  void fit_clusters(int index, Shape& shape) {
    const Function& function = context.functions[index];
    const unsigned* size = shape.cluster[0] > 0 ? shape.cluster.data() : function.cluster;
    if (!ok() || size[0] == 0) return;
    CUlaunchAttribute attribute{};
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {size[0], size[1], size[2]};
    const CUlaunchConfig one{size[0], size[1], size[2], shape.block[0], shape.block[1], shape.block[2], shape.shared_bytes, nullptr, &attribute, 1};
    int clusters = 0;
    result = cuOccupancyMaxActiveClusters(&clusters, function.handle, &one);
    if (!ok()) return;
    shape.grid[0] = count(ptxtune_min(static_cast<long long>(shape.grid[0]), 1LL * clusters * size[0] * size[1] * size[2]));
    shape.grid[0] -= shape.grid[0] % size[0];
  }

  void fill(CUdeviceptr target, unsigned char byte, std::size_t bytes) {
    if (ok() && bytes > 0) result = cuMemsetD8Async(target, byte, bytes, stream);
  }

  void copy(CUdeviceptr target, CUdeviceptr source, std::size_t bytes) {
    if (ok() && bytes > 0) result = cuMemcpyDtoDAsync(target, source, bytes, stream);
  }

  /// The driver takes the bytes at once, but a graph reads them each time that it runs.
  void write(CUdeviceptr target, const void* source, std::size_t bytes) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (ok()) result = cuStreamIsCapturing(stream, &capture);
    if (!ok()) return;
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE) {
      const std::lock_guard<std::mutex> lock(context.mutex);
      source = context.captured.emplace(static_cast<const char*>(source), bytes).first->data();
    }
    result = cuMemcpyHtoDAsync(target, source, bytes, stream);
  }

  void launch(int index, const Shape& shape, void** arguments) {
    if (!ok()) return;
    CUlaunchAttribute attributes[3];
    CUlaunchConfig config{};
    const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
      config.attrs = attributes;
      CUlaunchAttribute& attribute = attributes[config.numAttrs++] = CUlaunchAttribute{};
      attribute.id = id;
      return attribute.value;
    };
    if (shape.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (shape.cluster[0] > 0)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {shape.cluster[0], shape.cluster[1], shape.cluster[2]};
    if (shape.programmatic)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
    config.gridDimX = shape.grid[0], config.gridDimY = shape.grid[1], config.gridDimZ = shape.grid[2];
    config.blockDimX = shape.block[0], config.blockDimY = shape.block[1], config.blockDimZ = shape.block[2];
    config.sharedMemBytes = shape.shared_bytes;
    config.hStream = stream;
    result = cuLaunchKernelEx(&config, context.functions[index].handle, arguments, nullptr);
  }
};

