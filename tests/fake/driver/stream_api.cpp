#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "fake/driver/context.hpp"
#include "fake/driver/mischief.hpp"

namespace ptxtune::fake {
namespace {

bool wait_is_over(std::uint32_t word, std::uint32_t value, unsigned flags) {
  switch (flags & 3U) {
    case CU_STREAM_WAIT_VALUE_GEQ:
      return static_cast<std::int32_t>(word - value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ:
      return word == value;
    case CU_STREAM_WAIT_VALUE_AND:
      return (word & value) != 0;
    default:
      return ~(word | value) != 0;
  }
}

}  // namespace

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context(__func__,
                    [&](Context& context) { result_at(stream) = context.streams.add(std::make_shared<Stream>()); });
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return in_context(__func__, [&](Context& context) {
    // Destroying a stream does not wait for its work, nor cancel it.
    const std::shared_ptr<Stream> removed = context.streams.remove(stream);
    for (Work& work : std::exchange(removed->pending, {})) context.null_stream->pending.push_back(work);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context(__func__, [&](Context& context) {
    Context::forbid_in_capture(*context.stream(stream));
    context.drain(*context.stream(stream));
  });
}

CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    require(address % 4 == 0 && context.memory.find(address, 4) != nullptr, CUDA_ERROR_INVALID_VALUE);
    context.enqueue(stream, [=](Context& later, bool) {
      auto& word = result_at(reinterpret_cast<std::uint32_t*>(later.memory.view(address, 4).data()));
      while (!wait_is_over(std::atomic_ref(word).load(), value, flags)) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    });
  });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context(__func__, [&](Context& context) {
    require(stream != nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!context.stream(stream)->capture, CUDA_ERROR_ILLEGAL_STATE, "already capturing");
    context.stream(stream)->capture.emplace();
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return in_context(__func__, [&](Context& context) {
    result_at(status) =
        context.stream(stream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return guarded(__func__, [&] { std::swap(current, result_at(mode)); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context(__func__, [&](Context& context) {
    Stream& queue = *context.stream(stream);
    result_at(graph) = nullptr;
    std::optional<Graph> captured = std::exchange(queue.capture, std::nullopt);
    if (!captured) throw Fault(CUDA_ERROR_ILLEGAL_STATE, "not capturing");
    require(!std::exchange(queue.capture_failed, false), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *graph = context.graphs.add(std::make_shared<const Graph>(std::move(*captured)));
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return in_context(
      __func__, [&](Context& context) { result_at(executable) = context.executables.add(context.graphs.at(graph)); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return in_context(__func__, [&](Context& context) {
    Context::forbid_in_capture(*context.stream(stream));
    context.enqueue(stream, [graph = context.executables.at(executable)](Context& later, bool) {
      log_event({"graph", std::to_string(graph->size())});
      later.timeline.pass_graph_launch();
      for (const Work& work : *graph) work(later, true);
    });
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return in_context(__func__, [&](Context& context) { context.executables.remove(executable); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return in_context(__func__, [&](Context& context) { context.graphs.remove(graph); });
}

}  // extern "C"

}  // namespace ptxtune::fake
