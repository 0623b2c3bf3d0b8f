%% context
struct Function {
  CUfunction handle = nullptr;
  unsigned cluster[3] = {};  ///< What the kernel itself asks for.
  unsigned most_threads = 0;
  unsigned most_shared_bytes = 0;
  /// The last answer about occupancy, with the question in its upper bits.
  std::atomic<std::uint64_t> resident{0};
};

struct Variable {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// What is loaded in one CUDA context. It is never freed, because the context may end first.
struct Context {
  unsigned long long id = 0;
  Context* next = nullptr;
  int target = 0;
  long long sm_count = 0;
  CUmodule modules[kModules] = {};
  Function functions[kFunctions];
  Variable variables[kVariables + 1];

  std::mutex mutex;  ///< For the next two.
  std::map<std::string, CUtexObject> textures;
  std::set<std::string> captured;  ///< Bytes that graphs copy from.
};

/// A green context has only some of its GPU's SMs. Drivers before CUDA 12.4 have none, and lack these functions.
struct GreenContexts {
#if CUDA_VERSION >= 12040
  template <typename Pointer>
  static Pointer find(const char* name) {
    void* found = nullptr;
    return cuGetProcAddress(name, &found, 12040, CU_GET_PROC_ADDRESS_DEFAULT, nullptr) == CUDA_SUCCESS ? reinterpret_cast<Pointer>(found) : nullptr;
  }

  static long long sms_of_context(long long otherwise) {
    const auto get = find<decltype(&cuCtxGetDevResource)>("cuCtxGetDevResource");
    CUcontext current = nullptr;
    CUdevResource sms{};
    const bool is_known = get != nullptr && cuCtxGetCurrent(&current) == CUDA_SUCCESS && get(current, &sms, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS;
    return is_known && sms.sm.smCount > 0 ? sms.sm.smCount : otherwise;
  }

  /// A stream may be a green context's while another context is current.
  static long long sms_of_stream(CUstream stream, long long otherwise) {
    static const auto owner_of = find<decltype(&cuStreamGetGreenCtx)>("cuStreamGetGreenCtx");
    static const auto get = find<decltype(&cuGreenCtxGetDevResource)>("cuGreenCtxGetDevResource");
    CUgreenCtx owner = nullptr;
    if (owner_of == nullptr || get == nullptr || owner_of(stream, &owner) != CUDA_SUCCESS || owner == nullptr) return otherwise;
    CUdevResource sms{};
    return get(owner, &sms, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS ? sms.sm.smCount : otherwise;
  }
#else
  static long long sms_of_context(long long otherwise) { return otherwise; }
  static long long sms_of_stream(CUstream, long long otherwise) { return otherwise; }
#endif
};

/// Fills a Context. After a failure, each step does nothing.
struct Loader {
  Context& context;
  CUdevice device = 0;
  CUresult result = CUDA_SUCCESS;

  bool ok() const { return result == CUDA_SUCCESS; }

  int attribute(CUdevice_attribute which) {
    int value = 0;
    if (ok()) result = cuDeviceGetAttribute(&value, which, device);
    return value;
  }

  int attribute(CUfunction handle, CUfunction_attribute which) {
    int value = 0;
    if (ok()) result = cuFuncGetAttribute(&value, which, handle);
    return value;
  }

  void code(int in_module, const void* image) {
    CUmodule loaded = nullptr;
    if (ok()) result = cuModuleLoadData(&loaded, image);
    if (ok()) context.modules[in_module] = loaded;
  }

  void unload() {
    for (CUmodule& loaded : context.modules) {
      if (loaded != nullptr) cuModuleUnload(std::exchange(loaded, nullptr));
    }
  }

  int capability() {
    return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  /// The PTX is offered as for this GPU where that is older, and without features of one architecture. The driver then
  /// refuses any instruction that the GPU lacks. Before 7.0, the same instructions schedule threads in another way.
  void ptx(int in_module, const void* image) {
    std::string text(static_cast<const char*>(image));
    const std::size_t target = text.find("\n.target");
    const std::size_t first = text.find("sm_", target);
    if (const int own = capability(); first != text.npos && own >= 70) {
      const int planned = std::atoi(&text[first + 3]);
      if (own != planned) text.replace(first + 3, text.find_first_of(", \t\r\n", first) - first - 3, std::to_string(own < planned ? own : planned));
    }
    code(in_module, text.c_str());
  }

  /// `shared_bytes` is -1 where it depends on the problem.
  void function(int index, int in_module, const char* entry, int shared_bytes, bool large_clusters) {
    CUfunction& handle = context.functions[index].handle;
    if (ok()) result = cuModuleGetFunction(&handle, context.modules[in_module], entry);
    if (shared_bytes < 0) {
      shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
      shared_bytes -= attribute(handle, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    }
    if (shared_bytes > attribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) && ok())
      result = cuFuncSetAttribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes);
    context.functions[index].most_threads = static_cast<unsigned>(attribute(handle, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    context.functions[index].most_shared_bytes = static_cast<unsigned>(attribute(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
    if (capability() >= 90) {
      unsigned* cluster = context.functions[index].cluster;
      cluster[0] = static_cast<unsigned>(attribute(handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
      cluster[1] = static_cast<unsigned>(attribute(handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT));
      cluster[2] = static_cast<unsigned>(attribute(handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH));
      large_clusters = large_clusters || cluster[0] * cluster[1] * cluster[2] > 8;
    }
    if (large_clusters && ok()) result = cuFuncSetAttribute(handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }

  void variable(int index, int in_module, const char* name) {
    Variable& found = context.variables[index];
    if (ok()) result = cuModuleGetGlobal(&found.address, &found.bytes, context.modules[in_module], name);
  }

  /// On a stream of its own, so that it waits for none of the program's work.
  void set(int index, const char* bytes, std::size_t count) {
    CUstream stream = nullptr;
    if (ok()) result = cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (!ok()) return;
    result = cuMemcpyHtoDAsync(context.variables[index].address, bytes, count, stream);
    if (ok()) result = cuStreamSynchronize(stream);
    cuStreamDestroy(stream);
  }
};

/// Sets the context's `target`, and loads its code.
inline void load_all(Loader& load);

inline std::atomic<Context*> contexts{nullptr};
inline std::mutex loading;

inline Context* known_context(unsigned long long id) {
  Context* context = contexts.load(std::memory_order_acquire);
  while (context != nullptr && context->id != id) context = context->next;
  return context;
}

/// Loads every kernel at once, so that no later call has to. A load that fails leaves nothing, and is tried again.
inline CUresult load_context(unsigned long long id, Context*& found) {
  const std::lock_guard<std::mutex> lock(loading);
  found = known_context(id);
  if (found != nullptr) return CUDA_SUCCESS;
  auto context = std::make_unique<Context>();
  Loader load{*context};
  load.result = cuCtxGetDevice(&load.device);
  context->sm_count = GreenContexts::sms_of_context(load.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  load_all(load);
  if (!load.ok()) {
    load.unload();
    return load.result;
  }
  context->id = id;
  context->next = contexts.load(std::memory_order_relaxed);
  found = context.release();
  contexts.store(found, std::memory_order_release);
  return CUDA_SUCCESS;
}

/// By its ID, because a new context may get the handle of one that has ended.
inline CUresult current_context(Context*& found) {
  unsigned long long id = 0;
  if (const CUresult result = cuCtxGetId(nullptr, &id); result != CUDA_SUCCESS) return result;
  found = known_context(id);
  return found != nullptr ? CUDA_SUCCESS : load_context(id, found);
}

