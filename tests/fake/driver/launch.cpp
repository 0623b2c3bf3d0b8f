#include "fake/driver/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "fake/driver/mischief.hpp"
#include "fake/script/onlookers.hpp"

namespace ptxtune::fake {
namespace {

constexpr std::uint64_t kTimerEpochNs = 1'700'000'000'000'000'000;
constexpr std::uint64_t kWorkspaceBytes = 8;

std::array<std::atomic<Onlooker>, 2> onlookers{};

/// Keeps a long kernel from finishing sooner on the wall clock than on the virtual one.
class Pacer {
 public:
  void operator()(double ns) {
    if (ns < next_check_ns_) return;
    next_check_ns_ = ns + 1e6;
    std::this_thread::sleep_until(start_ + std::chrono::duration<double, std::nano>(ns - settings().free_ms * 1e6));
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_check_ns_ = settings().free_ms * 1e6;
};

/// Flips a bit in the last page that the launch wrote: in the first word that changed, where a float has its exponent.
void spoil_output(const Memory& memory, const Recording& recording) {
  const auto& pages = recording.footprint.pages;
  const auto page =
      std::find_if(pages.rbegin(), pages.rend(), [](const auto& p) { return p.access == Access::kWrite; });
  if (page == pages.rend()) return;
  const std::span<std::byte> now = memory.page(page->address);
  const auto changed = std::mismatch(page->before.begin(), page->before.end(), now.begin()).first;
  now[(changed == page->before.end() ? 0 : changed - page->before.begin()) | 3] ^= std::byte{0x40};
}

}  // namespace

std::uint32_t register_count(const Program& program) {
  return std::min<std::uint32_t>(settings().registers, program.directives.max_registers.value_or(255));
}

std::uint32_t most_threads(const Program& program) {
  const auto by_registers = kRegistersPerSm / round_up(register_count(program), 8) / 128 * 128;
  const ptx::Directives& limits = program.directives;
  const ptx::Extent declared = limits.required_threads.value_or(limits.max_threads.value_or(kLargestBlock));
  return static_cast<std::uint32_t>(std::min<std::uint64_t>({kMostThreads, by_registers, volume(declared)}));
}

Launch::Launch(const Kernel& kernel, const LaunchShape& shape, std::vector<std::byte> parameters)
    : module_(kernel.module),
      program_(kernel.program),
      shape_(shape),
      parameters_(std::move(parameters)),
      key_(fmt::format("{} {} {} {} {} {} {} {} {} ", module_->image->digest, program_->name, shape.grid, shape.block,
                       shape.cluster, shape.dynamic_shared_bytes, shape.cooperative, shape.explicit_cluster,
                       module_->variable_addresses)) {
  key_.append(reinterpret_cast<const char*>(parameters_.data()), parameters_.size());
}

std::shared_ptr<const Recording> Launch::interpret(Context& context) const {
  Grid grid{.program = *program_,
            .memory = context.memory,
            .shape = shape_,
            .parameters = parameters_,
            .variable_addresses = module_->variable_addresses,
            .sm_count = context.model.sm_count,
            .workspace = shape_.cooperative ? context.grid_workspace : 0,
            .start_ns = kTimerEpochNs + static_cast<std::uint64_t>(context.timeline.now_ns()),
            .shuffle_seed = settings().shuffle_seed,
            .left_in_shared = context.left_in_shared};
  double ns = 0;
  try {
    ns = run_grid(grid, Pacer());
  } catch (const Fault& fault) {
    if (fault.code() != CUDA_ERROR_LAUNCH_TIMEOUT) throw;
    fmt::print(stderr, "fake driver: {}\n", fault.what());
    hang();
  }
  auto recording = std::make_shared<const Recording>(context.memory, context.memory.take_footprint(), ns);
  // What a kernel that read the time has written may depend on it.
  const bool repeatable = recording->footprint.replayable && (!grid.read_timer || recording->changes.empty());
  const bool meets_leftovers =
      settings().keeps_shared && program_->dynamic_shared_start + shape_.dynamic_shared_bytes > 0;
  if (repeatable && settings().replay && !meets_leftovers) context.replayer.keep(key_, recording);
  return recording;
}

void Launch::operator()(Context& context, bool in_graph) const {
  require(!module_->unloaded, CUDA_ERROR_LAUNCH_FAILED, "a graph launched a kernel of an unloaded module");
  log_event({"launch", program_->name});
  misbehave(program_->name);
  if (shape_.cooperative) {
    if (context.grid_workspace == 0) context.grid_workspace = context.memory.allocate(kWorkspaceBytes).address;
    context.memory.find(context.grid_workspace, 1)->mapping.fill(0, kWorkspaceBytes, 0);
  }
  Pacer pace;
  std::shared_ptr<const Recording> recording = context.replayer.replay(key_, context.memory);
  if (recording == nullptr) recording = interpret(context);
  pace(recording->ns);
  if (gives_wrong_bytes(program_->name)) spoil_output(context.memory, *recording);
  context.timeline.pass_kernel(recording->ns, recording->pages, module_->image->keeps_lines, in_graph);
  for (const Onlooker onlooker : onlookers) {
    if (onlooker != nullptr) onlooker(program_->name.c_str(), recording->ns);
  }
}

extern "C" void cuFakeAddOnlooker(Onlooker onlooker) { onlookers.at(onlookers[0] != nullptr ? 1 : 0) = onlooker; }

}  // namespace ptxtune::fake
