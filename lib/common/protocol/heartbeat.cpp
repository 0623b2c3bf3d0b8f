#include "protocol/heartbeat.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace ptxtune::worker {
namespace {

constexpr double kLongestDeadlineS = 1e9;

std::uint64_t microseconds_of(Clock::time_point time) {
  return static_cast<std::uint64_t>(
      std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count());
}

}  // namespace

std::string_view describe(Activity activity) {
  constexpr std::array<std::string_view, 5> kWords{"starting", "loading the PTX", "copying buffers",
                                                   "running the kernel", "checking the outputs"};
  return kWords.at(static_cast<std::size_t>(activity) % kWords.size());
}

double setup_timeout_s() {
  static const double seconds = [] {
    const char* text = std::getenv("PTXTUNE_SETUP_TIMEOUT");
    if (text == nullptr) return 120.0;
    char* end = nullptr;
    const double value = std::strtod(text, &end);
    if (*end != '\0' || !(value > 0)) throw InputError("PTXTUNE_SETUP_TIMEOUT takes seconds above 0, not '{}'", text);
    return std::min(value, kLongestDeadlineS);
  }();
  return seconds;
}

Heartbeat::Heartbeat(int fd) {
  void* page = ::ftruncate(fd, sizeof *word_) == 0
                   ? ::mmap(nullptr, sizeof *word_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                   : nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): MAP_FAILED
  if (page == nullptr || page == MAP_FAILED) throw MachineError("cannot share memory: {}", std::strerror(errno));
  word_ = static_cast<std::atomic<std::uint64_t>*>(page);
}

Heartbeat::~Heartbeat() { ::munmap(word_, sizeof *word_); }

void Heartbeat::begin(Activity activity, double seconds) {
  *word_ = microseconds_of(after(std::min(seconds, kLongestDeadlineS))) << 8U | static_cast<std::uint8_t>(activity);
}

void Heartbeat::postpone(Clock::duration by) { *word_ += microseconds_of(Clock::time_point(by)) << 8U; }

std::optional<Activity> Heartbeat::overdue() const {
  // The clock is read first: a deadline set after that reading cannot have passed.
  const std::uint64_t now = microseconds_of(Clock::now());
  const std::uint64_t word = *word_;
  return now > word >> 8U ? std::optional(static_cast<Activity>(word & 0xffU)) : std::nullopt;
}

}  // namespace ptxtune::worker
