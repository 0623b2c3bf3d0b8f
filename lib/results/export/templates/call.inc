%% call
struct Shape {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  std::array<unsigned, 3> cluster;  ///< Zeros for none.
  unsigned blocks_per_sm;
  unsigned shared_bytes;
  bool cooperative;
  bool programmatic;
  bool prefer_shared;
  bool spread_clusters;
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

/// One kernel's attempt at a call. It works out all its numbers first, so one that does not fit queues nothing.
struct Call {
  Context& context;
  CUstream stream;
  const double* floats;
  bool is_rehearsal;  ///< Nothing is queued.
  int faults = 0;
  CUresult result = CUDA_SUCCESS;
  const char* lacks = "numbers that fit its launch";  ///< What the fault was.
  long long sms = 0;

  bool ok() const { return faults == 0 && result == CUDA_SUCCESS; }
  bool queues() const { return ok() && !is_rehearsal; }

  void require(bool holds, const char* what) {
    if (ok() && !holds) faults = 1, lacks = what;
  }

  /// For the driver's answer about a descriptor, which another kernel may do without.
  void take_answer(CUresult answer, const char* what) {
    require(answer != CUDA_ERROR_INVALID_VALUE, what);
    if (ok()) result = answer;
  }

  long long sm_count() { return sms > 0 ? sms : sms = GreenContexts::sms_of_stream(stream, context.sm_count); }

  long long within(long long value, long long least, long long most) {
    return value >= least && value <= most ? value : ptxtune_fault(&faults);
  }
  std::size_t amount(long long value) { return static_cast<std::size_t>(within(value, 0, LLONG_MAX)); }
  unsigned count(long long value, long long least = 1) { return static_cast<unsigned>(within(value, least, UINT_MAX)); }

  void check_block(const Function& function, const Shape& shape) {
    require(shape.block[2] <= 64 && 1.0 * shape.block[0] * shape.block[1] * shape.block[2] <= function.most_threads, "a block that this GPU takes");
    require(shape.shared_bytes <= function.most_shared_bytes, "no more shared memory than this GPU has");
  }

  /// How many blocks an SM holds at once.
  long long resident_blocks(Function& function, const Shape& shape) {
    check_block(function, shape);
    if (!ok()) return 0;
    const unsigned threads = shape.block[0] * shape.block[1] * shape.block[2];
    const std::uint64_t question = std::uint64_t{shape.shared_bytes} << 16 | threads;
    std::uint64_t answer = function.resident.load(std::memory_order_relaxed);
    if (answer >> 16 != question) {
      int blocks = 0;
      result = cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function.handle, static_cast<int>(threads), shape.shared_bytes);
      if (!ok()) return 0;
      answer = question << 16 | static_cast<std::uint64_t>(blocks);
      function.resident.store(answer, std::memory_order_relaxed);
    }
    return static_cast<long long>(answer & 0xffff);
  }

  /// So many blocks for each SM, or as many as are co-resident.
  void fill_sms(int index, Shape& shape) {
    const long long resident = resident_blocks(context.functions[index], shape);
    if (ok()) shape.grid[0] = count(ptxtune_min(shape.blocks_per_sm, resident) * sm_count());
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

  /// The driver would refuse it too, but only after the launches before it were queued.
  void check(int index, const Shape& shape) {
    Function& function = context.functions[index];
    check_block(function, shape);
    require(shape.grid[0] > 0 && shape.grid[0] <= INT_MAX && shape.grid[1] <= 65535 && shape.grid[2] <= 65535, "a grid that a GPU takes");
    for (std::size_t axis = 0; axis < 3 && shape.cluster[0] > 0 && ok(); ++axis) require(shape.grid[axis] % shape.cluster[axis] == 0, "a grid of whole clusters");
    if (!shape.cooperative) return;
    const double room = static_cast<double>(resident_blocks(function, shape) * sm_count());
    require(1.0 * shape.grid[0] * shape.grid[1] * shape.grid[2] <= room, "a cooperative grid whose blocks all fit at once");
  }

  /// For elements of 2, 4 or 8 bytes.
  void fill_elements(CUdeviceptr target, std::uint64_t bits, std::size_t width, std::size_t bytes) {
    if (!queues() || bytes == 0) return;
    if (width == 2) result = cuMemsetD16Async(target, static_cast<unsigned short>(bits), bytes / 2, stream);
    if (width == 4) result = cuMemsetD32Async(target, static_cast<unsigned>(bits), bytes / 4, stream);
    for (unsigned half = 0; width == 8 && half < 2 && ok(); ++half)
      result = cuMemsetD2D32Async(target + 4 * half, 8, static_cast<unsigned>(bits >> 32 * half), 1, bytes / 8, stream);
  }

  void fill(CUdeviceptr target, unsigned char byte, std::size_t bytes) {
    if (queues() && bytes > 0) result = cuMemsetD8Async(target, byte, bytes, stream);
  }

  void copy(CUdeviceptr target, CUdeviceptr source, std::size_t bytes) {
    if (queues() && bytes > 0) result = cuMemcpyDtoDAsync(target, source, bytes, stream);
  }

  /// The driver takes the bytes at once, but a graph reads them each time that it runs.
  void write(CUdeviceptr target, const void* source, std::size_t bytes) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (queues()) result = cuStreamIsCapturing(stream, &capture);
    if (!queues()) return;
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE) {
      const std::lock_guard<std::mutex> lock(context.mutex);
      source = context.captured.emplace(static_cast<const char*>(source), bytes).first->data();
    }
    result = cuMemcpyHtoDAsync(target, source, bytes, stream);
  }

  void launch(int index, const Shape& shape, void** arguments) {
    if (queues() && shape.prefer_shared) result = cuFuncSetCacheConfig(context.functions[index].handle, CU_FUNC_CACHE_PREFER_SHARED);
    if (!queues()) return;
    CUlaunchAttribute attributes[4];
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
    if (shape.cluster[0] > 0 && shape.spread_clusters)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE).clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    if (shape.programmatic)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
    config.gridDimX = shape.grid[0], config.gridDimY = shape.grid[1], config.gridDimZ = shape.grid[2];
    config.blockDimX = shape.block[0], config.blockDimY = shape.block[1], config.blockDimZ = shape.block[2];
    config.sharedMemBytes = shape.shared_bytes;
    config.hStream = stream;
    result = cuLaunchKernelEx(&config, context.functions[index].handle, arguments, nullptr);
  }
};

