%% context
struct Function {
  CUfunction handle = nullptr;
  unsigned cluster[3] = {};  ///< What the kernel itself asks for.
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
  long long sm_count = 0;
  CUmodule modules[kModules] = {};
  Function functions[kFunctions];
  Variable variables[kVariables + 1];

  std::mutex mutex;  ///< For the next two.
  std::map<std::string, CUtexObject> textures;
  std::set<std::string> captured;  ///< Bytes that graphs copy from.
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
    if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9) {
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
  context->sm_count = load.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  load_all(load);
  if (!load.ok()) {
    for (CUmodule loaded : context->modules) {
      if (loaded != nullptr) cuModuleUnload(loaded);
    }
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

