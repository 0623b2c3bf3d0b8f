#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "compile/toolchain.hpp"

namespace ptxtune::compile {

/// One configuration of a source, with every dimension that may be a macro.
struct Task {
  std::shared_ptr<const Source> source;
  Variant variant;
};

/// One way to compile a source.
struct Way {
  const Compiler* compiler = nullptr;
  Words withheld;  ///< The dimensions that are no macros.

  /// With only the macros that count.
  [[nodiscard]] Variant reduced(const Task& task) const;
};

/// Decides, once for a source, which compiler takes it and which dimensions are macros.
///
/// It tries each Way on one configuration, the probe, and takes the first that compiles or fails only a
/// `static_assert`. NVRTC comes before nvcc. For each, it first withholds the dimensions that the source declares, as
/// in `template <int BM>`, and last withholds none. If every way fails, the one with the fewest errors is taken. An
/// `#error` hides what follows it, so then another configuration is the probe. The probes are fixed, so the decision
/// repeats.
class Route {
 public:
  /// Gives probe number 0, 1 and so on, or nothing for a number that does not use the source.
  using Probes = std::function<std::optional<Task>(std::size_t)>;
  static constexpr std::size_t kMostProbes = 12;

  Route(const Toolchain& toolchain, MacroHints hints, Probes probes);

  /// The first caller decides, and the others wait. Meanwhile they compile their own tasks in the way that is being
  /// tried, so that no core stands idle. Throws what Compiler::compile() does.
  const Way& decide(const Task& task);
  /// What was compiled while deciding, in the way that was taken; not valid() if nothing was. `variant` is reduced.
  std::shared_future<Output> take_early(const Source& source, const Variant& variant);

 private:
  struct Failure;
  [[nodiscard]] Way search(const Task& own);
  [[nodiscard]] std::optional<Failure> try_compiler(const Compiler& compiler, const Task& probe, Way& best);
  [[nodiscard]] std::optional<Failure> try_compilers(const Task& probe, Way& best);
  [[nodiscard]] std::vector<Words> withholdings(const Task& probe) const;
  std::shared_future<Output> attempt(const Way& way, const Task& task);

  const Toolchain& toolchain_;
  MacroHints hints_;
  Probes probes_;
  std::string remark_;  ///< For the log, once the way is known.

  std::mutex mutex_;
  std::condition_variable changed_;
  bool begun_ = false;
  std::size_t attempts_ = 0;
  Way tried_;  ///< In the latest attempt.
  std::optional<Way> taken_;
  std::exception_ptr failure_;
  std::map<std::string, std::shared_future<Output>> early_;
};

}  // namespace ptxtune::compile
