#include "compile/route.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "compile/directives.hpp"

namespace ptxtune::compile {
namespace {

std::string early_key(const Compiler& compiler, const Source& source, const Variant& variant) {
  return fmt::format("{} {} {}", compiler.name(), fmt::ptr(&source), variant.key());
}

std::string first_line(std::string_view log) { return excerpt(log.substr(0, log.find('\n')), 200); }

}  // namespace

/// Why a way may be the wrong one.
struct Route::Failure {
  std::string log;
  Diagnosis diagnosis;
  std::exception_ptr refusal;  ///< Of the options, in place of a diagnosis.

  /// Lower is nearer to compiling.
  [[nodiscard]] auto distance() const {
    return std::tuple(refusal != nullptr, !diagnosis.missing_file.empty(), diagnosis.errors);
  }
};

Variant Way::reduced(const Task& task) const {
  Variant variant = task.variant;
  std::erase_if(variant.macros, [&](const auto& macro) { return withheld.contains(macro.first); });
  drop_unused_macros(variant, *task.source);
  return variant;
}

Route::Route(const Toolchain& toolchain, MacroHints hints, Probes probes)
    : toolchain_(toolchain), hints_(std::move(hints)), probes_(std::move(probes)) {}

std::vector<Words> Route::withholdings(const Task& probe) const {
  const Source& source = *probe.source;
  // A library may paste tokens or compute an #include, and so might use any name. One that it never spells is unlikely
  // to.
  const bool hides_includes = std::ranges::count(find_includes(source.text), "", &Include::name) > 0;
  Words likely;
  Words possible;
  for (const auto& [name, value] : probe.variant.macros) {
    if (hints_.listed && !source.knobs.has(name)) continue;
    const bool unseen = hints_.template_arguments.contains(name) && !source.uses.in_code.contains(name);
    if (!unseen && !source.uses.declared.contains(name) && !source.knobs.has(name)) continue;
    possible.insert(name);
    if (source.knobs.always_defines(name) || (!source.uses.tested.contains(name) && !(unseen && hides_includes)))
      likely.insert(name);
  }
  std::vector<Words> ladder{likely, possible, {}};
  if (likely.empty()) ladder.pop_back();
  ladder.erase(std::unique(ladder.begin(), ladder.end()), ladder.end());
  return ladder;
}

std::shared_future<Output> Route::attempt(const Way& way, const Task& task) {
  const Variant variant = way.reduced(task);
  std::packaged_task<Output()> work([&] { return way.compiler->compile(*task.source, variant); });
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = early_.try_emplace(early_key(*way.compiler, *task.source, variant), work.get_future());
  std::shared_future<Output> output = entry->second;
  lock.unlock();
  if (is_new) work();
  return output;
}

std::optional<Route::Failure> Route::try_compiler(const Compiler& compiler, const Task& probe, Way& best) {
  std::optional<Failure> nearest;
  for (Words& withheld : withholdings(probe)) {
    const Way way{&compiler, std::move(withheld)};
    {
      const std::lock_guard lock(mutex_);
      tried_ = way;
      ++attempts_;
    }
    changed_.notify_all();
    Failure failure;
    try {
      const std::shared_future<Output> result = attempt(way, probe);
      const Output& output = result.get();
      failure = {output.error.value_or(""), output.diagnosis};
    } catch (const RefusedOptions& refusal) {
      failure = {.log = refusal.what(), .refusal = std::current_exception()};
    }
    // A crash or a time limit gives no diagnosis, and is no reason to try another way.
    const bool fits = !failure.refusal && (failure.diagnosis.errors == 0 || failure.diagnosis.only_assertions());
    // A macro in the wrong place can hide more errors than it makes, so a count alone does not bring one back.
    const auto is_missed = [&](const std::string& name) {
      return !way.withheld.contains(name) && nearest->diagnosis.undefined.contains(name);
    };
    const bool is_likely =
        nearest && (way.withheld.size() > best.withheld.size() || std::ranges::any_of(best.withheld, is_missed));
    if (fits || !nearest || (is_likely && failure.distance() < nearest->distance())) {
      best = way;
      nearest = failure;
    }
    if (fits) return std::nullopt;
    if (failure.refusal || !failure.diagnosis.missing_file.empty()) break;
  }
  return nearest;
}

std::optional<Route::Failure> Route::try_compilers(const Task& probe, Way& best) {
  remark_.clear();
  const Compiler& first = toolchain_.first();
  std::optional<Failure> failure = try_compiler(first, probe, best);
  if (!failure || toolchain_.choice() == Choice::kNvcc) return failure;
  // Of a refusal, only the compiler's own words: "unrecognized option -O3 found".
  const std::string cause =
      fmt::format("{} cannot compile it: {}", first.name(),
                  first_line(failure->refusal ? failure->log.substr(failure->log.rfind(": ") + 2) : failure->log));
  if (toolchain_.choice() == Choice::kNvrtc) {
    remark_ = cause + "\nHost code, host headers and host options need nvcc: use --compiler auto";
    return failure;
  }
  try {
    Way with_nvcc;
    std::optional<Failure> second = try_compiler(toolchain_.nvcc(), probe, with_nvcc);
    // Where both lack a header, nvcc's is the one that the user must supply.
    const bool gets_further = !second || second->distance() < failure->distance() ||
                              (!second->refusal && second->diagnosis.missing_file != failure->diagnosis.missing_file);
    if (!gets_further) return failure;
    best = with_nvcc;
    remark_ = fmt::format("compiling with {}, because {}", with_nvcc.compiler->name(), cause);
    return second;
  } catch (const MachineError& error) {
    remark_ = fmt::format("{}\nHost code, host headers and host options need nvcc, but {}", cause, error.what());
    return failure;
  }
}

Way Route::search(const Task& own) {
  Way way;
  std::optional<Failure> failure;
  bool probed = false;
  for (std::size_t number = 0; number < kMostProbes; ++number) {
    const std::optional<Task> probe = probes_(number);
    if (!probe) continue;
    probed = true;
    failure = try_compilers(*probe, way);
    if (!failure || !failure->diagnosis.error_directive) break;
  }
  if (!probed) failure = try_compilers(own, way);

  const Source& source = *own.source;
  const bool is_the_configurations = failure && failure->diagnosis.error_directive;
  if (!remark_.empty() && !is_the_configurations) {
    log::write(failure ? log::Level::kWarning : log::Level::kInfo, fmt::format("{}: {}", source.name, remark_));
  }
  if (failure && failure->refusal) std::rethrow_exception(failure->refusal);
  Words launch_only = way.withheld;
  std::erase_if(launch_only, [&](const std::string& name) {
    return hints_.template_arguments.contains(name) || source.knobs.has(name);
  });
  if (!launch_only.empty()) {
    log::info("{}: no macro is made of {}, which it declares itself", source.name, fmt::join(launch_only, ", "));
  }
  return way;
}

const Way& Route::decide(const Task& task) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(begun_, true)) {
    lock.unlock();
    std::optional<Way> way;
    std::exception_ptr failure;
    try {
      way = search(task);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    taken_ = std::move(way);
    failure_ = failure;
    changed_.notify_all();
  }
  for (std::size_t followed = 0;;) {
    changed_.wait(lock, [&] { return taken_ || failure_ || attempts_ > followed; });
    if (failure_) std::rethrow_exception(failure_);
    if (taken_) return *taken_;
    followed = attempts_;
    const Way way = tried_;
    lock.unlock();
    attempt(way, task);
    lock.lock();
  }
}

std::shared_future<Output> Route::take_early(const Source& source, const Variant& variant) {
  const std::lock_guard lock(mutex_);
  const auto early = early_.extract(early_key(*taken_.value().compiler, source, variant));
  return early ? early.mapped() : std::shared_future<Output>();
}

}  // namespace ptxtune::compile
