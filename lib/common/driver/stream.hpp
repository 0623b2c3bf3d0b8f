#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "driver/function.hpp"

namespace ptxtune::driver {

/// What has been queued on a stream.
struct Tally {
  std::uint32_t kernel_launches = 0;
  std::uint32_t host_writes = 0;  ///< Uploads and fills: writes to device memory that no kernel makes.
  Tally operator-(const Tally& earlier) const {
    return {kernel_launches - earlier.kernel_launches, host_writes - earlier.host_writes};
  }
};

/// A queue of device work. Every call returns before its work is done, unless it says otherwise.
class Stream {
 public:
  Stream();

  void launch(const Function& function, const Shape& shape, void** parameters);
  void launch(const Graph& graph);
  void fill(Span target, std::uint8_t byte);
  void copy(CUdeviceptr target, Span source);
  void copy(const CUDA_MEMCPY3D& rows);
  /// `bytes` may be freed as soon as this returns.
  void upload(CUdeviceptr target, std::string_view bytes);
  /// Waits for the copy.
  void download(void* target, Span source);
  void record(const Event& event);
  /// Holds later work until the word, which the host writes, has reached `value`. False where the GPU cannot.
  bool hold_until(CUdeviceptr word, std::uint32_t value);
  void synchronize(const char* doing);

  /// The work that `queue` queues, as a graph. Null when the driver cannot make one of it.
  Graph capture(const std::function<void()>& queue);

  [[nodiscard]] Tally tally() const { return tally_; }

 private:
  static constexpr std::size_t kLandingBytes = 65536;

  Owned<CUstream, &Api::cuStreamDestroy_v2> stream_;
  PinnedMemory landing_{kLandingBytes};
  Tally tally_;
};

}  // namespace ptxtune::driver
