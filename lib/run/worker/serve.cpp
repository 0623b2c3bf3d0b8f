#include "worker/serve.hpp"

#include <csignal>
#include <cstdlib>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/allocator.hpp"
#include "base/channel.hpp"
#include "base/inputs.hpp"
#include "base/log.hpp"
#include "worker/assembler.hpp"
#include "worker/benches.hpp"
#include "worker/own_kernels.hpp"

namespace ptxtune::worker {
namespace {

/// The channel to the supervisor, on which several threads answer.
class Line {
 public:
  void send(const Reply& reply) {
    const std::string message = encode(reply);
    const std::lock_guard lock(mutex_);
    channel_.send(message);
  }
  /// The next job usually follows at once, sooner than a core that has gone to sleep wakes up.
  std::optional<std::string> receive() {
    for (const Clock::time_point end = after(kEagerS); Clock::now() < end; std::this_thread::yield()) {
      if (auto message = channel_.try_receive()) return message;
    }
    return channel_.receive();
  }

 private:
  Channel channel_{Fd(kChannelFd)};
  std::mutex mutex_;
};

DeviceInfo describe_device(const driver::Device& device, std::uint32_t ordinal) {
  const std::uint32_t cuda = driver::Device::cuda_version();
  const std::uint32_t memory_khz = device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const double bytes_per_clock = device.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8.0 * 2;
  return {.name = device.name(),
          .uuid = device.uuid(),
          .compute_capability = fmt::format("{}.{}", device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                            device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          .driver = fmt::format("CUDA {}.{}", cuda / 1000, cuda % 1000 / 10),
          .cuda_version = cuda,
          .ordinal = ordinal,
          .sm_count = device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .sm_clock_mhz = device.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
          .memory_clock_mhz = memory_khz / 1000,
          .memory_bytes = device.total_bytes(),
          .memory_bandwidth_gbs = memory_khz * bytes_per_clock / 1e6};
}

void answer_requests(Line& line, const Equipment& equipment) {
  Assembler assembler(equipment.device, equipment.cache, [&](const Assemble& order) { line.send(Assembled{order}); });
  Benches benches(equipment);
  bool is_first_job = true;
  while (const auto message = line.receive()) {
    Request request = decode_request(*message);
    if (auto* setup = std::get_if<Setup>(&request)) {
      benches.add(std::move(*setup));
    } else if (auto* assemble = std::get_if<Assemble>(&request)) {
      assembler.add(std::move(*assemble));
    } else if (const auto* warm_up = std::get_if<WarmUp>(&request)) {
      equipment.monitor.begin_warming_up(warm_up->seconds);
      line.send(Outcome{{.id = "warm-up", .status = Status::kOk}});
    } else if (std::holds_alternative<Forget>(request)) {
      benches.clear();
      equipment.device.release_stacks();
      forget_inputs();
      line.send(Outcome{{.id = "forget", .status = Status::kOk}});
    } else {
      // Under MPS, another client's fault kills this context too. That must not be taken for the job's doing.
      if (std::exchange(is_first_job, false)) equipment.stream.synchronize("standing by");
      line.send(benches.run(std::get<Job>(request)));
    }
  }
}

void open_and_answer(Line& line, std::uint32_t ordinal, const std::filesystem::path& cubin_folder) {
  Heartbeat heartbeat(kHeartbeatFd);
  driver::Device device(ordinal);
  DeviceInfo info = describe_device(device, ordinal);
  line.send(Found{info, driver::Device::count(), device.is_under_mps()});
  log::debug("worker: driver started");

  bool counts_energy = false;
  auto nvml_opening = std::async(std::launch::async, [&counts_energy, uuid = info.uuid] {
    driver::Nvml opened;
    opened.select(uuid);
    counts_energy = opened.energy_mj().has_value();
    log::debug("worker: NVML opened");
    return opened;
  });
  const CubinCache cache(cubin_folder, info);
  OwnKernels own_kernels(cache);
  device.open();
  log::debug("worker: context created");
  driver::Stream stream;
  Inspector inspector(stream, own_kernels.load(), device);
  const driver::Nvml nvml = nvml_opening.get();
  info.driver = nvml.driver_version().value_or(info.driver);
  GpuMonitor monitor(nvml, inspector);
  line.send(Ready{info, driver::Device::free_bytes(), nvml.state().sm_clock_mhz > 0, counts_energy});
  log::debug("worker: ready");
  Hold hold(stream);
  Counting counting(device, stream, heartbeat);
  answer_requests(line, {device, info, cache, stream, hold, inspector, monitor, heartbeat, nvml, counting});
}

}  // namespace

ExitCode serve(std::uint32_t ordinal, const std::filesystem::path& cubin_folder) {
  // A batch system signals every process of a job; the supervisor alone decides how the run ends.
  for (const int ignored : {SIGINT, SIGTERM, SIGXFSZ}) std::signal(ignored, SIG_IGN);
  // One stream needs one hardware queue; each further one makes the context slower to create.
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  keep_freed_memory();
  Line line;
  try {
    open_and_answer(line, ordinal, cubin_folder);
    return ExitCode::kDone;
  } catch (const Error& error) {
    line.send(GaveUp{error.code(), error.what()});
  } catch (const std::exception& error) {
    line.send(GaveUp{ExitCode::kMachine, error.what()});
  }
  return ExitCode::kMachine;
}

}  // namespace ptxtune::worker
