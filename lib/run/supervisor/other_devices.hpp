#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <thread>
#include <vector>

#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {

/// Under `--device all`: a thread for each GPU but the first, all measuring from the same queues.
class OtherDevices {
 public:
  struct Shared {
    std::vector<Assignment> assignments;
    AssemblyQueue& assembly_queue;
    const Budget& budget;
    std::filesystem::path cubin_folder;
    DeviceInfo first_device;
    std::uint32_t idle_processes = 0;
  };

  OtherDevices(std::uint32_t devices, Shared shared);

  [[nodiscard]] bool done() const { return running_ == 0; }
  /// Once done: throws what ended a runner early, if anything did, and returns a note for each GPU that was left out.
  std::vector<std::string> collect();

 private:
  void work(std::uint32_t ordinal, const std::stop_token& stop);
  void leave_out(std::uint32_t ordinal, const std::string& why);

  Shared shared_;
  std::atomic<std::uint32_t> running_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::string> notes_;
  std::vector<std::jthread> threads_;
};

}  // namespace ptxtune::supervisor
