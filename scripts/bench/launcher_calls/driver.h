// Calls an exported launcher at random sizes and offsets, and compares its answers with the CPU's.
//
// A case file includes this header, and defines `sizes`, `describe` and `start_is_right`. Every buffer holds floats.
// launcher_calls.py gives the program CALLS SEED PROBLEMS, and reads one JSON object from it. The file PROBLEMS has a
// line for each problem: "tuned" or "friendly", then words such as m=16.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "../../../tests/results/export/cases/host.h"
#include "exported.h"

using Problem = exported_problem;
using Index = std::int64_t;

/// A constant that the calls vary.
struct Size {
  const char* name;
  Index Problem::*member;
};

/// Gives the right output. It finds what the buffer held before the call.
using Reference = std::function<void(float* output)>;

enum class Role { kIn, kOut, kInOut, kScratch };

struct Buffer {
  Role role;
  Index count;
  const float* initial;  // Or null for junk.
  Reference reference;
  float rtol;
  Index offset = 0;  // Elements past an address that is aligned to 256 bytes.
};

/// One call. `describe` adds its buffers, in the spec's order.
class Call {
 public:
  Problem problem;
  std::vector<Buffer> buffers;

  Call(const Problem& problem, std::uint64_t seed) : problem(problem), engine_(seed) {}

  const float* in(Index count) { return add(Role::kIn, count, numbers(count), nullptr, 0); }
  void out(Index count, Reference reference, float rtol = 0) { add(Role::kOut, count, nullptr, reference, rtol); }
  void inout(Index count, Reference reference, float rtol = 0) {
    add(Role::kInOut, count, numbers(count), reference, rtol);
  }
  /// It is as large as the launcher says.
  void scratch() { add(Role::kScratch, 0, nullptr, nullptr, 0); }

  /// From 0 to `end` - 1.
  Index below(Index end) { return engine_() % end; }
  bool aligned(std::size_t buffer, Index bytes) const { return buffers[buffer].offset * sizeof(float) % bytes == 0; }

 private:
  const float* add(Role role, Index count, const float* initial, Reference reference, float rtol) {
    buffers.push_back({role, count, initial, std::move(reference), rtol});
    return initial;
  }

  /// Small whole numbers, so that sums are exact in any order. None is 0, so that each one counts.
  const float* numbers(Index count) {
    constexpr Index kStarts = 1 << 16;
    static std::vector<std::vector<float>> pools;  // Earlier buffers still point into the smaller ones.
    if (pools.empty() || Index(pools.back().size()) < count + kStarts) {
      std::minstd_rand engine(pools.size() + 1);
      constexpr float kValues[] = {-3, -2, -1, 1, 2, 3};
      for (float& value : pools.emplace_back(2 * (count + kStarts))) value = kValues[engine() % 6];
    }
    return pools.back().data() + below(kStarts);
  }

  std::mt19937_64 engine_;
};

std::vector<Size> sizes();
/// Adds the buffers. It may also set the problem's floats.
void describe(Call& call);
/// Whether the spec's `start` is right at these sizes and alignments, as its source shows.
bool start_is_right(const Call& call);

/// Runs `task(0)` to `task(count - 1)`, each of about `steps` steps, on as many cores as pay.
template <typename Task>
void in_parallel(Index count, Index steps, const Task& task) {
  constexpr Index kStepsForAThread = 1 << 20;
  const Index threads = std::min({count, count * steps / kStepsForAThread, Index(std::thread::hardware_concurrency())});
  std::atomic<Index> next{0};
  const auto work = [&] {
    for (Index at = next++; at < count; at = next++) task(at);
  };
  std::vector<std::thread> others;
  for (Index thread = 1; thread < threads; ++thread) others.emplace_back(work);
  work();
  for (std::thread& other : others) other.join();
}

namespace driver {

constexpr std::size_t kBuffers = sizeof(exported_sizes) / sizeof(std::size_t);

/// Draws the sizes and offsets of calls.
class Draw {
 public:
  Draw(std::vector<Problem> tuned, std::uint64_t seed) : tuned_(std::move(tuned)), engine_(seed) {}

  Call call() {
    Call call(problem(), engine_());
    describe(call);
    REQUIRE(call.buffers.size() == kBuffers);
    if (chance(50))
      for (Buffer& buffer : call.buffers) buffer.offset = chance(25) ? 0 : (2 * between(0, 7) + 1) << between(0, 3);
    return call;
  }

 private:
  Index between(Index low, Index high) { return low + engine_() % (high - low + 1); }
  bool chance(Index percent) { return between(0, 99) < percent; }

  /// Each doubling is equally likely.
  Index spread(Index low, Index high) {
    return Index(low * std::pow(double(high + 1) / low, std::ldexp(double(engine_() >> 11), -53)));
  }

  Problem problem() {
    Problem problem = tuned_[between(0, tuned_.size() - 1)];
    // Some calls have only round sizes, or a kernel that needs several of them would hardly ever run.
    const Index unit = chance(40) ? Index{1} << between(2, 8) : 0;
    for (const Size& size : sizes()) {
      Index& value = problem.*size.member;
      Index low = value, high = value;
      for (const Problem& tuned : tuned_) {
        low = std::min(low, tuned.*size.member);
        high = std::max(high, tuned.*size.member);
      }
      if (chance(low < high ? 85 : 25)) value = untuned(value, low, high, unit);
    }
    return problem;
  }

  Index untuned(Index tuned, Index low, Index high, Index unit) {
    const Index any = spread(chance(25) ? 1 : std::max<Index>(low / 4, 1), high * (low < high ? 3 : 2));
    const auto multiple_of = [&](Index step) { return (any + step - 1) / step * step; };
    if (unit != 0) return multiple_of(unit);
    const Index kind = between(0, 9);
    if (kind < 3) return any;
    if (kind < 5) return any | 1;
    if (kind < 8) return multiple_of(Index{1} << between(1, 7));
    if (kind < 9) return std::max<Index>(tuned + (chance(50) ? 1 : -1), 1);
    return between(1, 8);
  }

  std::vector<Problem> tuned_;
  std::mt19937_64 engine_;
};

/// Device memory for one buffer, between two bands of canaries. Canaries and junk are NaN, so reading them shows too.
class Arena {
 public:
  void* place(CUstream stream, const Buffer& buffer) {
    before_ = kBand + buffer.offset, count_ = buffer.count;
    const std::size_t bytes = (before_ + count_ + kBand) * sizeof(float);
    if (bytes > capacity_) {
      if (base_ != 0) CHECK(cuMemFree(base_));
      CHECK(cuMemAlloc(&base_, capacity_ = 2 * bytes));
    }
    CHECK(cuMemsetD8Async(base_, 0xff, bytes, stream));
    if (buffer.initial != nullptr)
      CHECK(cuMemcpyHtoDAsync(at(before_), buffer.initial, count_ * sizeof(float), stream));
    return reinterpret_cast<void*>(at(before_));
  }

  const std::vector<float>& contents(CUstream stream) { return read(stream, before_, count_); }

  Index changed_canaries(CUstream stream) {
    const Index before = not_junk(read(stream, 0, before_));
    return before + not_junk(read(stream, before_ + count_, kBand));
  }

  static Index not_junk(const std::vector<float>& values) {
    return std::count_if(values.begin(), values.end(),
                         [](const float& value) { return std::memcmp(&value, "\xff\xff\xff\xff", sizeof value) != 0; });
  }

 private:
  static constexpr Index kBand = 1 << 14;

  CUdeviceptr at(Index element) const { return base_ + element * sizeof(float); }

  const std::vector<float>& read(CUstream stream, Index first, Index count) {
    copy_.resize(count);
    CHECK(cuMemcpyDtoHAsync(copy_.data(), at(first), count * sizeof(float), stream));
    CHECK(cuStreamSynchronize(stream));
    return copy_;
  }

  CUdeviceptr base_ = 0;
  std::size_t capacity_ = 0;
  Index before_ = 0, count_ = 0;
  std::vector<float> copy_;
};

inline std::string text_of(const Call& call) {
  std::string text;
  for (const Size& size : sizes()) text += size.name + ("=" + std::to_string(call.problem.*size.member)) + " ";
  text += "at offsets";
  for (const Buffer& buffer : call.buffers) text += " " + std::to_string(buffer.offset);
  return text;
}

/// One kind of failure, over all calls.
struct Tally {
  Index count = 0, calls = 0;
  std::string first;

  void add(Index more, const Call& call, const std::string& remark = "") {
    if (more == 0) return;
    if (calls++ == 0) first = text_of(call) + remark;
    count += more;
  }

  void print(const char* name) const {
    std::printf("\"%s\": {\"count\": %lld, \"calls\": %lld, \"first\": \"%s\"},\n", name, static_cast<long long>(count),
                static_cast<long long>(calls), first.c_str());
  }
};

class Judge {
 public:
  explicit Judge(std::vector<Problem> tuned) : tuned_(std::move(tuned)) {}

  /// False after a fault, which ends the context.
  bool judge(Call call) {
    ++calls_;
    const bool sized = take_sizes(call);
    std::array<void*, kBuffers> pointers{};
    for (std::size_t at = 0; at < kBuffers; ++at) pointers[at] = arenas_[at].place(stream_, call.buffers[at]);
    const CUresult result =
        std::apply([&](auto... each) { return exported_launch(stream_, call.problem, each...); }, pointers);
    const bool served = result == CUDA_SUCCESS;
    const CUresult error = served || result == CUDA_ERROR_INVALID_VALUE ? cuStreamSynchronize(stream_) : result;
    if (error != CUDA_SUCCESS) {
      faults_.add(1, call, ", error " + std::to_string(error));
      return false;
    }
    Index changed = 0;
    for (Arena& arena : arenas_) changed += arena.changed_canaries(stream_);
    canaries_.add(changed, call);
    const bool owed = start_is_right(call) || is_tuned(call);
    owed_ += owed;
    if (served) {
      ++served_;
      unaligned_ += !is_aligned(call);
      if (const char* id = is_aligned(call) ? exported_choice(call.problem) : nullptr) kernels_.insert(id);
      wrong_.add(wrong_elements(call), call);
      sizes_.add(!sized, call);
    } else {
      refusals_.add(owed, call);
      touched_.add(any_output_changed(call), call);
    }
    return true;
  }

  void print() const {
    wrong_.print("wrong");
    canaries_.print("canaries");
    faults_.print("faults");
    refusals_.print("refusals");
    touched_.print("touched");
    sizes_.print("sizes");
    std::printf("\"calls\": %d, \"served\": %d, \"unaligned\": %d, \"owed\": %d, \"kernels\": %zu", calls_, served_,
                unaligned_, owed_, kernels_.size());
  }

 private:
  /// Sizes the scratch buffers, and tells whether the launcher agrees about the others.
  static bool take_sizes(Call& call) {
    exported_sizes named{};
    if (exported_get_sizes(call.problem, &named) != CUDA_SUCCESS) return false;
    std::size_t bytes[kBuffers];
    std::memcpy(bytes, &named, sizeof bytes);
    bool agrees = true;
    for (std::size_t at = 0; at < kBuffers; ++at) {
      Buffer& buffer = call.buffers[at];
      if (buffer.role == Role::kScratch) buffer.count = bytes[at] / sizeof(float);
      agrees = agrees && bytes[at] == buffer.count * sizeof(float);
    }
    return agrees;
  }

  static bool is_aligned(const Call& call) {
    return std::all_of(call.buffers.begin(), call.buffers.end(), [](const Buffer& each) { return each.offset == 0; });
  }

  bool is_tuned(const Call& call) const {
    const auto same = [&](const Problem& tuned) {
      for (const Size& size : sizes())
        if (tuned.*size.member != call.problem.*size.member) return false;
      return true;
    };
    return is_aligned(call) && std::any_of(tuned_.begin(), tuned_.end(), same);
  }

  Index wrong_elements(const Call& call) {
    Index wrong = 0;
    for (std::size_t at = 0; at < kBuffers; ++at) {
      const Buffer& buffer = call.buffers[at];
      if (!buffer.reference) continue;
      expected_.assign(buffer.count, NAN);
      if (buffer.initial != nullptr) std::copy_n(buffer.initial, buffer.count, expected_.begin());
      buffer.reference(expected_.data());
      const std::vector<float>& got = arenas_[at].contents(stream_);
      for (Index i = 0; i < buffer.count; ++i)
        wrong += !(std::abs(got[i] - expected_[i]) <= buffer.rtol * std::abs(expected_[i]));
    }
    return wrong;
  }

  bool any_output_changed(const Call& call) {
    for (std::size_t at = 0; at < kBuffers; ++at) {
      const Buffer& buffer = call.buffers[at];
      if (buffer.role == Role::kIn) continue;
      const std::vector<float>& got = arenas_[at].contents(stream_);
      if (buffer.initial != nullptr ? !std::equal(got.begin(), got.end(), buffer.initial) : Arena::not_junk(got) != 0)
        return true;
    }
    return false;
  }

  std::vector<Problem> tuned_;
  CUstream stream_ = new_stream();
  std::array<Arena, kBuffers> arenas_;
  std::vector<float> expected_;
  Tally wrong_, canaries_, faults_, refusals_, touched_, sizes_;
  int calls_ = 0, served_ = 0, unaligned_ = 0, owed_ = 0;
  std::set<std::string> kernels_;
};

inline std::map<std::string, std::vector<Problem>> read_problems(const char* path) {
  std::map<std::string, std::vector<Problem>> problems;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    Problem& problem = problems[kind].emplace_back();
    for (std::string name, value; std::getline(words >> std::ws, name, '=') && words >> value;)
      for (const Size& size : sizes())
        if (name == size.name) problem.*size.member = std::stoll(value);
  }
  return problems;
}

}  // namespace driver

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  auto problems = driver::read_problems(argv[3]);
  REQUIRE(!problems["tuned"].empty());
  use_device(0);
  std::string choices;
  for (const Problem& problem : problems["friendly"]) {
    const char* id = exported_choice(problem);
    choices += std::string(choices.empty() ? "\"" : ", \"") + (id != nullptr ? id : "") + "\"";
  }
  driver::Draw draw(problems["tuned"], std::stoull(argv[2]));
  driver::Judge judge(problems["tuned"]);
  for (int left = std::stoi(argv[1]); left > 0; --left)
    if (!judge.judge(draw.call())) break;
  std::printf("{\"friendly\": [%s],\n", choices.c_str());
  judge.print();
  std::printf("}\n");
}
