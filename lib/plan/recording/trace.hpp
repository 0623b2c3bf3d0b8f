#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

/// What the recorder is asked, and what it tells of a program. Each process writes its events to a file `N.trace`, as
/// frames (base/channel.hpp) of messages (input/message.hpp).
namespace ptxtune::recording {

/// The environment of a recorded program. Only the first is required.
inline constexpr const char* kFolderVariable = "PTXTUNE_RECORD_FOLDER";
/// Set: every launch is timed. Its value is CUPTI's library, where there is one.
inline constexpr const char* kTimesVariable = "PTXTUNE_RECORD_TIMES";
inline constexpr const char* kCodeVariable = "PTXTUNE_RECORD_CODE";  ///< Set: launched modules are saved.
/// A byte that new memory is filled with. time() then starts at one moment too, so that two runs make the same data.
inline constexpr const char* kRepeatableVariable = "PTXTUNE_RECORD_REPEATABLE";
inline constexpr const char* kOutputsVariable = "PTXTUNE_RECORD_OUTPUTS";  ///< Set: what scenes leave is saved too.
inline constexpr const char* kResultsVariable = "PTXTUNE_RECORD_RESULTS";  ///< Set: what the host reads is saved.
/// The three numbers of each Scene. The program is ended after the last.
inline constexpr const char* kScenesVariable = "PTXTUNE_RECORD_SCENES";
/// "N NAME": the one scene is the launch of that kernel which follows N others.
inline constexpr const char* kEntryVariable = "PTXTUNE_RECORD_ENTRY";

/// Launches whose memory is saved before and after. A *stretch* is a run of launches with no copy between them.
struct Scene {
  static constexpr std::uint64_t kToTheEnd = 0;
  /// Or until its first launch is made again, just as it was.
  static constexpr std::uint64_t kOneRound = UINT64_MAX;
  std::uint64_t stretch = 0;
  std::uint64_t first = 0;  ///< Within the stretch.
  std::uint64_t count = kToTheEnd;
};

/// Allocations and variables are numbered apart, each in the order of their making.
enum class MemoryId : std::uint64_t {};
inline constexpr std::uint64_t kFirstVariable = std::uint64_t{1} << 48U;
constexpr bool is_variable(MemoryId id) { return static_cast<std::uint64_t>(id) >= kFirstVariable; }

using Extent = std::array<std::uint32_t, 3>;

struct Memory {
  MemoryId id{};
  std::uint64_t bytes = 0;
  bool host_sees = false;  ///< Managed or mapped, so the host needs no copy to read or write it.
  std::string variable;
  std::uint32_t module = 0;  ///< The variable's.
  static auto members(auto& m) { return std::tie(m.id, m.bytes, m.host_sees, m.variable, m.module); }
};

struct Kernel {
  std::string name;
  std::uint32_t module = 0;  ///< 0 where its code was not seen.
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint64_t> sizes;
  static auto members(auto& m) { return std::tie(m.name, m.module, m.offsets, m.sizes); }
};

/// The arguments of cuTensorMapEncodeTiled. Without a `shape` it is none.
struct TiledMap {
  std::uint32_t type = 0;
  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> byte_strides;
  std::vector<std::uint64_t> box;
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;
  std::uint32_t l2_promotion = 0;
  std::uint32_t fill = 0;
  static auto members(auto& m) {
    return std::tie(m.type, m.shape, m.byte_strides, m.box, m.interleave, m.swizzle, m.l2_promotion, m.fill);
  }
};

/// An address, or a tensor map, that lies `at` bytes into parameters or memory.
struct Pointer {
  std::uint64_t at = 0;
  MemoryId memory{};
  std::uint64_t offset = 0;
  TiledMap map;
  static auto members(auto& m) { return std::tie(m.at, m.memory, m.offset, m.map); }
};

struct Shape {
  Extent grid{};
  Extent block{};
  Extent cluster{};  ///< Zeros for none.
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  bool programmatic = false;
  bool prefer_shared = false;
  auto operator<=>(const Shape&) const = default;
  static auto members(auto& m) {
    return std::tie(m.grid, m.block, m.cluster, m.shared_bytes, m.cooperative, m.programmatic, m.prefer_shared);
  }
};

struct Launch {
  std::uint32_t kernel = 0;  ///< Counts the Kernel events.
  std::uint64_t stretch = 0;
  Shape shape;
  std::string parameters;  ///< With zeros in place of the pointers.
  std::vector<Pointer> pointers;

  [[nodiscard]] bool repeats(const Launch& other) const {
    const auto is_same = [](const Pointer& one, const Pointer& two) {
      return one.memory == two.memory && one.offset == two.offset;
    };
    return kernel == other.kernel && shape == other.shape && parameters == other.parameters &&
           std::ranges::equal(pointers, other.pointers, is_same);
  }
  static auto members(auto& m) { return std::tie(m.kernel, m.stretch, m.shape, m.parameters, m.pointers); }
};

/// Of some of a kernel's launches.
struct Time {
  std::string kernel;
  std::uint64_t launches = 0;
  double ms = 0;
  static auto members(auto& m) { return std::tie(m.kernel, m.launches, m.ms); }
};

/// A copy reads this part of the memory.
struct Read {
  MemoryId memory{};
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  static auto members(auto& m) { return std::tie(m.memory, m.offset, m.bytes); }
};

/// What the host last copied from one place. These come at the end, in the order of those copies.
struct Result {
  MemoryId memory{};
  std::uint64_t copies = 0;
  std::string digest;  ///< As in a Snapshot.
  static auto members(auto& m) { return std::tie(m.memory, m.copies, m.digest); }
};

/// Inside a scene, every byte of this memory is set.
struct Fill {
  MemoryId memory{};
  std::uint8_t byte = 0;
  static auto members(auto& m) { return std::tie(m.memory, m.byte); }
};

/// Memory as a scene first finds it, or leaves it. A variable has one more each time that the host has written it.
struct Snapshot {
  MemoryId memory{};
  bool is_after = false;
  bool was_written = false;  ///< For a variable: it may hold something other than what its module gives it.
  /// Of its bytes, which are in the file of this name beside the folder. So recordings there share equal contents.
  std::string digest;
  bool is_zeros = false;
  std::vector<Pointer> pointers;
  static auto members(auto& m) {
    return std::tie(m.memory, m.is_after, m.was_written, m.digest, m.is_zeros, m.pointers);
  }
};

struct SceneBorder {
  bool is_end = false;
  static auto members(auto& m) { return std::tie(m.is_end); }
};

/// Something that the program does and that cannot be recorded. It completes "the program ...".
struct Obstacle {
  std::string what;
  static auto members(auto& m) { return std::tie(m.what); }
};

using Event = std::variant<Memory, Kernel, Launch, Time, Read, Result, Fill, Snapshot, SceneBorder, Obstacle>;

inline std::string module_file(std::uint64_t process, std::uint32_t module) {
  return std::to_string(process) + ".module" + std::to_string(module);
}

}  // namespace ptxtune::recording
