#include "recorder/stage.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>

#include <utility>
#include "recorder/real.hpp"
#include "recording/names.hpp"

namespace ptxtune::recorder {

Stage::Stage(TraceFile& trace, AddressBook& addresses)
    : trace_(trace), addresses_(addresses), saves_outputs_(std::getenv(recording::kOutputsVariable) != nullptr) {
  if (const char* text = std::getenv(recording::kScenesVariable)) {
    std::istringstream numbers(text);
    for (recording::Scene scene; numbers >> scene.stretch >> scene.first >> scene.count;) scenes_.push_back(scene);
  }
  if (const char* text = std::getenv(recording::kEntryVariable)) {
    std::istringstream words(text);
    std::getline(words >> launches_to_pass_ >> std::ws, entry_);
    scenes_ = {{.count = 1}};
  }
}

bool Stage::begins_here(const recording::Kernel& kernel) {
  if (scenes_.empty()) return false;
  if (!entry_.empty()) return recording::is_called(kernel.name, entry_) && launches_to_pass_-- == 0;
  return scenes_.front().stretch == stretch_ && scenes_.front().first == in_stretch_;
}

void Stage::before(recording::Launch& launch, const recording::Kernel& kernel) {
  launch.stretch = stretch_;
  if (in_scene_ && scenes_.front().count == recording::Scene::kOneRound && launch.repeats(first_launch_)) end_scene();
  if (!in_scene_ && begins_here(kernel)) {
    first_launch_ = launch;
    in_scene_ = 0;
    PTXTUNE_REAL(cuCtxGetCurrent)(&context_);
    trace_.add(recording::SceneBorder{});
  }
  if (in_scene_) {
    for (const recording::Pointer& pointer : launch.pointers) meet(*addresses_.find(pointer.memory));
  }
  if (scenes_.empty()) return;
  for (Region* variable : addresses_.variables_of(kernel.module)) {
    if (in_scene_) meet(*variable);
    variable->was_written = true;
  }
}

void Stage::after_launch() {
  ++in_stretch_;
  if (in_scene_ && ++*in_scene_ == scenes_.front().count) end_scene();
}

void Stage::before_copy(const Region* source, Region* target) {
  if (target != nullptr) target->was_written = true;
  if (source == nullptr && target != nullptr && recording::is_variable(target->memory.id)) {
    met_.erase(target->memory.id);
  } else if (source != nullptr || target != nullptr) {
    end_stretch();
  }
}

void Stage::before_fill(Region& target, std::optional<std::uint8_t> every_byte) {
  if (!every_byte || recording::is_variable(target.memory.id)) return before_copy(nullptr, &target);
  if (!in_scene_) return;
  meet(target);
  trace_.add(recording::Fill{target.memory.id, *every_byte});
}

void Stage::before_free(const Region& region) {
  if (met_.erase(region.memory.id) != 0) save(region, true);
}

void Stage::end_stretch() {
  if (in_scene_) end_scene();
  if (std::exchange(in_stretch_, 0) != 0) ++stretch_;
}

/// Also all that can be reached from it.
void Stage::meet(const Region& region) {
  for (std::vector<const Region*> waiting{&region}; !waiting.empty();) {
    const Region& next = *waiting.back();
    waiting.pop_back();
    if (!met_.insert(next.memory.id).second) continue;
    for (const recording::Pointer& pointer : save(next, false)) {
      if (!met_.contains(pointer.memory)) waiting.push_back(addresses_.find(pointer.memory));
    }
  }
}

std::vector<recording::Pointer> Stage::save(const Region& region, bool is_after) {
  const std::uint64_t size = region.memory.bytes;
  const auto contents = std::make_unique_for_overwrite<char[]>(size);  // NOLINT(modernize-avoid-c-arrays)
  CUresult result = PTXTUNE_REAL(cuCtxSynchronize)();
  if (result == CUDA_SUCCESS) result = PTXTUNE_REAL(cuMemcpyDtoHAsync_v2)(contents.get(), region.start, size, nullptr);
  if (result == CUDA_SUCCESS) result = PTXTUNE_REAL(cuStreamSynchronize)(nullptr);
  if (result != CUDA_SUCCESS) {
    const char* name = "an error";
    PTXTUNE_REAL(cuGetErrorName)(result, &name);
    std::fprintf(stderr, "ptxtune: the GPU reports %s\n", name);
    std::fflush(nullptr);
    trace_.flush();
    ::_exit(EXIT_FAILURE);
  }
  const std::string_view bytes(contents.get(), size);
  const std::string digest = TraceFile::digest_of(bytes);
  const bool is_zeros = bytes.front() == 0 && bytes.substr(1) == bytes.substr(0, size - 1);
  if (!is_after || saves_outputs_) trace_.save_contents(digest, bytes);
  recording::Snapshot snapshot{region.memory.id, is_after, region.was_written,
                               digest,           is_zeros, addresses_.pointers_in(bytes)};
  trace_.add(snapshot);
  return std::move(snapshot.pointers);
}

void Stage::end_scene() {
  CUcontext callers = nullptr;
  PTXTUNE_REAL(cuCtxGetCurrent)(&callers);
  PTXTUNE_REAL(cuCtxSetCurrent)(context_);
  for (const recording::MemoryId id : std::exchange(met_, {})) {
    if (const Region* region = addresses_.find(id)) save(*region, true);
  }
  PTXTUNE_REAL(cuCtxSetCurrent)(callers);
  in_scene_.reset();
  scenes_.pop_front();
  trace_.add(recording::SceneBorder{.is_end = true});
  trace_.flush();
  if (!scenes_.empty()) return;
  std::fflush(nullptr);
  ::_exit(EXIT_SUCCESS);
}

}  // namespace ptxtune::recorder
