#include "gate/gate.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "gate/examine.hpp"
#include "gate/seeds.hpp"
#include "ptx_reader/lexer.hpp"

namespace ptxtune::gate {
namespace {

/// Logs the CPU time of its scope at debug level, for scripts/bench/gate.py.
class Stopwatch {
 public:
  explicit Stopwatch(const char* task) : task_(task), start_(log::enabled(log::Level::kDebug) ? now() : -1) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (start_ >= 0) log::debug("gate: {} took {} ns", task_, now() - start_);
  }

 private:
  static std::int64_t now() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  const char* task_;
  std::int64_t start_;
};

Finding no_barriers() { return {Verdict::kClean, "no block barriers"}; }
Finding all_meet() { return {Verdict::kClean, "all threads meet at every barrier"}; }
Finding unreadable(const Error& error) {
  return {Verdict::kCaveat, fmt::format("cannot read the PTX: {}", error.what())};
}
Finding too_large() { return {Verdict::kCaveat, TooMuchWork().what()}; }

/// The syntax tree takes some hundreds of bytes for each.
constexpr std::ptrdiff_t kMostStatements = 3'000'000;

bool mentions_barrier(std::string_view text) {
  for (std::size_t at = text.find("bar", 1); at != std::string_view::npos; at = text.find("bar", at + 1)) {
    if (ptx::is_name_character(text[at - 1]) || text.substr(at).starts_with("bar.warp")) continue;
    const std::size_t end = at + (text.substr(at).starts_with("barrier") ? 7 : 3);
    if (end < text.size() && !ptx::is_name_character(text[end])) return true;
  }
  return false;
}

bool is_legal(const ptx::Extent& block) {
  const auto in_range = [](std::uint32_t length) { return length >= 1 && length <= kMaxThreads; };
  return std::all_of(block.begin(), block.end(), in_range) && block[0] * block[1] * block[2] <= kMaxThreads;
}

}  // namespace

class Judge::Analyses {
 public:
  explicit Analyses(std::string text) {
    if (std::ranges::count(text, ';') > kMostStatements) {
      failure_ = too_large();
      return;
    }
    try {
      module_ = ptx::parse_module(std::move(text), "PTX");
    } catch (const InputError& error) {
      failure_ = unreadable(error);
    }
  }

  Finding judge(const Launch& launch) {
    if (failure_) return *failure_;
    std::unique_lock lock(mutex_);
    Kernel& kernel = kernel_named(launch.entry);
    if (kernel.for_any_launch) return *kernel.for_any_launch;
    if (!is_legal(launch.block)) return {Verdict::kCaveat, fmt::format("a block has 1 to {} threads", kMaxThreads)};
    std::vector<std::uint64_t> key = launch_key(kernel.program, launch);
    if (const auto known = kernel.findings.find(key); known != kernel.findings.end()) return known->second;
    lock.unlock();
    Finding finding = examined(kernel, launch);
    lock.lock();
    kernel.findings.emplace(std::move(key), finding);
    return finding;
  }

 private:
  struct Kernel {
    std::optional<Finding> for_any_launch;
    Program program;
    ptx::Extent blocks_per_grid_step{1, 1, 1};
    std::map<std::vector<std::uint64_t>, Finding> findings;
  };

  [[nodiscard]] Finding examined(const Kernel& kernel, Launch launch) const {
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
      launch.grid[axis] *= kernel.blocks_per_grid_step[axis];
    try {
      const std::optional<Trouble> trouble = examine(kernel.program, launch);
      return trouble ? describe(*trouble, module_, launch.block) : all_meet();
    } catch (const TooMuchWork&) {
      return too_large();
    }
  }

  Kernel& kernel_named(const std::string& name) {
    const auto [entry, is_new] = kernels_.try_emplace(name);
    Kernel& kernel = entry->second;
    if (!is_new) return kernel;
    try {
      const ptx::Function* function = module_.find_function(name);
      if (function == nullptr || !function->is_entry || !function->has_body)
        throw InputError("it has no entry {}", name);
      if (const ptx::Directives& given = function->directives; given.blocks_are_clusters && given.required_cluster)
        kernel.blocks_per_grid_step = *given.required_cluster;
      kernel.program = slice(lower(module_, *function));
      const Proof proof = examine_any_launch(kernel.program);
      if (!proof.doubt) kernel.for_any_launch = proof.meets_barrier ? all_meet() : no_barriers();
    } catch (const InputError& error) {
      kernel.for_any_launch = unreadable(error);
    } catch (const TooMuchWork&) {
      kernel.for_any_launch = too_large();
    }
    return kernel;
  }

  ptx::Module module_;
  std::optional<Finding> failure_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

Argument known_argument(std::uint64_t bits, std::size_t bytes) {
  Argument argument;
  argument.reserve(bytes);
  for (std::size_t i = 0; i < bytes; ++i, bits >>= 8U) argument.emplace_back(static_cast<std::uint8_t>(bits));
  return argument;
}

Judge::Judge(std::string ptx_text) {
  const Stopwatch stopwatch("reading");
  if (mentions_barrier(ptx_text)) analyses_ = std::make_unique<Analyses>(std::move(ptx_text));
}

Judge::Judge(Judge&&) noexcept = default;
Judge& Judge::operator=(Judge&&) noexcept = default;
Judge::~Judge() = default;

Finding Judge::judge(const Launch& launch) const {
  const Stopwatch stopwatch("judging");
  return analyses_ ? analyses_->judge(launch) : no_barriers();
}

}  // namespace ptxtune::gate
