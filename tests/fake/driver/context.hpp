#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "fake/driver/image.hpp"
#include "fake/driver/replay.hpp"
#include "fake/driver/timeline.hpp"
#include "fake/machine/fault.hpp"
#include "fake/machine/memory.hpp"
#include "fake/script/settings.hpp"

namespace ptxtune::fake {

/// The live objects of one kind, by the handles that the API gives out.
template <typename Handle, typename T>
class Handles {
 public:
  Handle add(std::shared_ptr<T> object) {
    // Numbers, never reused, so that a stale handle is always caught. They start above CUDA's special streams.
    const auto handle = reinterpret_cast<Handle>(next_ += 16);  // NOLINT(performance-no-int-to-ptr)
    live_[handle] = std::move(object);
    return handle;
  }
  const std::shared_ptr<T>& at(Handle handle) const {
    const auto found = live_.find(handle);
    require(found != live_.end(), CUDA_ERROR_INVALID_HANDLE, "a handle that is not live in this context");
    return found->second;
  }
  std::shared_ptr<T> remove(Handle handle) {
    std::shared_ptr<T> object = at(handle);
    live_.erase(handle);
    return object;
  }
  [[nodiscard]] const std::map<Handle, std::shared_ptr<T>>& all() const { return live_; }

 private:
  std::map<Handle, std::shared_ptr<T>> live_;
  std::uintptr_t next_ = 0;
};

struct Context;
using Work = std::function<void(Context&, bool in_graph)>;
using Graph = std::vector<Work>;

struct Stream {
  std::deque<Work> pending;
  std::optional<Graph> capture;
  bool capture_failed = false;
};

struct Event {
  bool timed = true;
  std::shared_ptr<Stream> stream;  ///< Where it was last recorded.
  std::uint64_t pending = 0;       ///< Recordings that the stream has not reached.
  double ns = 0;
};

struct LoadedModule {
  std::shared_ptr<const Image> image;
  std::vector<std::uint64_t> variable_addresses;  ///< 0 for shared variables.
  std::map<std::string_view, CUfunction> functions;
  bool unloaded = false;
};

struct Kernel {
  std::shared_ptr<LoadedModule> module;
  const Program* program = nullptr;
  std::uint32_t most_dynamic_shared = 0;
  bool large_clusters = false;
};

/// A device's primary context. Stream work waits in queues until something synchronises.
struct Context {
  /// Under MPS, how many faults there have been in any process; each kills all contexts that exist.
  static std::uintmax_t spread_faults();

  explicit Context(DeviceModel device) : model(std::move(device)), timeline(model) {}

  /// The null stream is one of its own.
  const std::shared_ptr<Stream>& stream(CUstream handle);
  void enqueue(CUstream handle, Work work);
  /// Runs the oldest piece of work. A Fault from it kills the context.
  void step(Stream& queue);
  void drain(Stream& queue);
  /// For calls that synchronise the whole device.
  void drain_all();
  /// Throws, and spoils the capture, if this stream is capturing.
  static void forbid_in_capture(Stream& queue);
  void forbid_in_any_capture() const;

  const DeviceModel model;
  std::mutex mutex;
  CUresult sticky_error = CUDA_SUCCESS;
  const std::uintmax_t faults_before_it = spread_faults();
  Memory memory;
  Timeline timeline;
  Replayer replayer;
  std::vector<std::vector<std::byte>> left_in_shared{settings().keeps_shared ? model.sm_count : 0};
  std::uint64_t grid_workspace = 0;
  std::size_t stack_bytes = 1024;
  std::shared_ptr<Stream> null_stream = std::make_shared<Stream>();
  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  Handles<CUmodule, LoadedModule> modules;
  Handles<CUfunction, Kernel> kernels;
  Handles<CUgraph, const Graph> graphs;
  Handles<CUgraphExec, const Graph> executables;
};

/// Throws unless cuInit has succeeded and this thread has a context.
Context& current_context();

/// Runs an API function's body, after any scripted failure, and turns a Fault into its code.
CUresult guarded(std::string_view name, const std::function<void()>& body);
/// The same, with the thread's context locked and known to be alive.
CUresult in_context(std::string_view name, const std::function<void(Context&)>& body);

/// What an argument that receives a result points to.
template <typename T>
T& result_at(T* pointer) {
  require(pointer != nullptr, CUDA_ERROR_INVALID_VALUE, "a null pointer");
  return *pointer;
}

}  // namespace ptxtune::fake
