%% descriptors
struct TensorMap {
  CUdeviceptr address;
  CUtensorMapDataType type;
  unsigned rank;
  cuuint64_t shape[5];
  cuuint64_t strides[5];  ///< In bytes, of each axis but the first.
  cuuint32_t box[5];
  unsigned interleave, swizzle, l2_promotion;  ///< In bytes.
  CUtensorMapFloatOOBfill fill;
  unsigned element_bytes;
};

/// The driver's enumerations go none, `least` bytes, twice that, and so on.
template <typename Enum>
Enum by_bytes(Call& call, unsigned bytes, unsigned least, unsigned most) {
  int code = 1;
  for (; least < bytes && least < most; least *= 2) ++code;
  if (bytes != 0 && bytes != least) call.faults = 1;
  return static_cast<Enum>(bytes == 0 ? 0 : code);
}

inline void put_tensor_map(Call& call, unsigned char* target, const TensorMap& map) {
  const cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  const auto interleave = by_bytes<CUtensorMapInterleave>(call, map.interleave, 16, 32);
  const auto swizzle = by_bytes<CUtensorMapSwizzle>(call, map.swizzle, 32, 128);
  const auto promotion = by_bytes<CUtensorMapL2promotion>(call, map.l2_promotion, 64, 256);
  if (!call.ok()) return;
  CUtensorMap made{};
  call.take_answer(cuTensorMapEncodeTiled(&made, map.type, map.rank, reinterpret_cast<void*>(map.address), map.shape,
                                          map.strides, map.box, steps, interleave, swizzle, promotion, map.fill),
                   "a tensor map that the driver takes");
  // Up to CUDA 13.1, the driver may set a bit that makes Blackwell read past a small tensor. Earlier GPUs ignore it.
  cuuint64_t last_byte = (map.shape[0] - 1) * map.element_bytes;
  for (unsigned axis = 1; axis < map.rank; ++axis) last_byte += (map.shape[axis] - 1) * map.strides[axis - 1];
  int driver = 0;
  if (last_byte + 1 < 128 * 1024 && cuDriverGetVersion(&driver) == CUDA_SUCCESS && driver <= 13010)
    made.opaque[1] &= ~(cuuint64_t{1} << 21);
  std::memcpy(target, &made, sizeof made);
}

/// It has no padding, so that its bytes can name it.
struct Texture {
  CUdeviceptr address;
  std::uint64_t width, height;  ///< The height is 0 for one axis.
  std::uint64_t row_bytes;
  unsigned channels;
  CUarray_format format;
  CUaddress_mode addressing[2];
  CUfilter_mode filter;
  unsigned flags;
};

/// Each distinct texture is made once and kept, because work that uses it may still be queued or in a graph.
inline void put_texture(Call& call, unsigned char* target, const Texture& texture) {
  if (!call.queues()) return;
  const std::lock_guard<std::mutex> lock(call.context.mutex);
  std::string key(reinterpret_cast<const char*>(&texture), sizeof texture);
  auto made = call.context.textures.find(key);
  if (made == call.context.textures.end()) {
    CUDA_RESOURCE_DESC memory;
    std::memset(&memory, 0, sizeof memory);
    memory.resType = texture.height == 0 ? CU_RESOURCE_TYPE_LINEAR : CU_RESOURCE_TYPE_PITCH2D;
    if (texture.height == 0) {
      memory.res.linear = {texture.address, texture.format, texture.channels, texture.row_bytes};
    } else {
      memory.res.pitch2D = {texture.address, texture.format, texture.channels, texture.width, texture.height, texture.row_bytes};
    }
    CUDA_TEXTURE_DESC sampling{};
    for (int axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = texture.addressing[axis == 0 ? 0 : 1];
    sampling.filterMode = texture.filter;
    sampling.flags = texture.flags;
    CUtexObject handle = 0;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    call.take_answer(cuTexObjectCreate(&handle, &memory, &sampling, nullptr), "a texture that this GPU takes");
    cuThreadExchangeStreamCaptureMode(&mode);
    if (!call.ok()) return;
    made = call.context.textures.emplace(std::move(key), handle).first;
  }
  put(target, made->second);
}
