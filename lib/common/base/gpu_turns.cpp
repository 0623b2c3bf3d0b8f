#include "base/gpu_turns.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "base/error.hpp"

namespace ptxtune {
namespace {

constexpr const char* kVariable = "PTXTUNE_TURNS_FD";
constexpr int kRunnersFd = 6;

/// The bytes that are locked.
enum class Spot : off_t {
  kQueue,  ///< Shared by the programs that wait.
  kDoor,   ///< Shared by the GPUs that measure or are about to. Programs pass it one at a time.
  kRoom,   ///< Shared by the programs that run.
};

[[noreturn]] void fail() { throw MachineError("cannot take turns on the GPU: {}", std::strerror(errno)); }

int own_file() {
  static const Fd file = memory_file("turns");
  return file.get();
}

/// Locks belong to one opening of a file, so each party needs its own.
Fd opened_anew(int fd) {
  Fd place(::open(descriptor_path(fd).c_str(), O_RDWR | O_CLOEXEC));
  if (!place) fail();
  return place;
}

struct flock lock_of(Spot spot, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(spot), .l_len = 1};
}

void wait_for(const Fd& place, Spot spot, short type) {
  struct flock lock = lock_of(spot, type);
  if (TEMP_FAILURE_RETRY(::fcntl(place.get(), F_OFD_SETLKW, &lock)) != 0) fail();
}

bool try_to_share(const Fd& place, Spot spot) {
  struct flock lock = lock_of(spot, F_RDLCK);
  if (::fcntl(place.get(), F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) fail();
  return false;
}

/// Closing would not do, as a child that has just been forked holds the same opening.
void leave(const Fd& place, Spot spot) {
  struct flock lock = lock_of(spot, F_UNLCK);
  ::fcntl(place.get(), F_OFD_SETLK, &lock);
}

bool is_taken(const Fd& place, Spot spot) {
  struct flock lock = lock_of(spot, F_WRLCK);
  if (::fcntl(place.get(), F_OFD_GETLK, &lock) != 0) fail();
  return lock.l_type != F_UNLCK;
}

}  // namespace

ProgramTurn::ProgramTurn() : place_(opened_anew(own_file())) {
  static std::atomic<std::uint64_t> turns{0};
  wait_for(place_, Spot::kQueue, F_RDLCK);
  wait_for(place_, Spot::kDoor, F_WRLCK);
  wait_for(place_, Spot::kRoom, F_RDLCK);
  const std::uint64_t number = ++turns;
  if (::pwrite(place_.get(), &number, sizeof number, 0) < 0) fail();
  leave(place_, Spot::kDoor);
  leave(place_, Spot::kQueue);
}

ProgramTurn::~ProgramTurn() { leave(place_, Spot::kRoom); }

void share_gpu_turns(Command& runner) {
  runner.descriptors[kRunnersFd] = own_file();
  runner.environment[kVariable] = std::to_string(kRunnersFd);
}

MeasuringTurn::MeasuringTurn() {
  const char* shared = std::getenv(kVariable);
  if (shared != nullptr && shared == std::to_string(kRunnersFd)) place_ = opened_anew(kRunnersFd);
}

bool MeasuringTurn::ask() {
  constexpr double kLongestKeptS = 2;
  if (!place_) return true;
  if (stage_ == Stage::kMeasuring) {
    if (Clock::now() < yields_ || !is_taken(place_, Spot::kQueue)) return true;
    give_up();
  }
  if (stage_ == Stage::kOut) {
    if (is_taken(place_, Spot::kQueue) || !try_to_share(place_, Spot::kDoor)) return false;
    stage_ = Stage::kAwaitingPrograms;
    asked_ = Clock::now();
  }
  if (is_taken(place_, Spot::kRoom)) return false;
  stage_ = Stage::kMeasuring;
  yields_ = after(std::min(seconds_since(asked_), kLongestKeptS));
  return true;
}

void MeasuringTurn::give_up() {
  if (std::exchange(stage_, Stage::kOut) != Stage::kOut) leave(place_, Spot::kDoor);
}

bool MeasuringTurn::follows_programs() {
  std::uint64_t turns = 0;
  if (!place_ || ::pread(place_.get(), &turns, sizeof turns, 0) <= 0) return false;
  return std::exchange(programs_seen_, turns) != turns;
}

}  // namespace ptxtune
