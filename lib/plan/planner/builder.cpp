#include "planner/builder.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "formats/arguments.hpp"
#include "formats/plan_files.hpp"
#include "planner/gating.hpp"
#include "planner/launch_limits.hpp"
#include "planner/textures.hpp"

namespace ptxtune::planner {

struct Builder::Job {
  Order order;
  Recipe recipe;
  bool begun = false;
  std::vector<SharedModule> modules;  ///< Of the recipe's units, as far as they are made.

  [[nodiscard]] std::vector<Launch>& launches() { return recipe.candidate.launches; }
  [[nodiscard]] const Module& module_of(std::size_t launch) const { return *modules.at(recipe.unit_of(launch)); }

  /// Names the launch, where there are several.
  [[nodiscard]] std::string about(std::size_t launch, const std::string& detail) {
    return launches().size() == 1 ? detail : fmt::format("launch {}: {}", launch + 1, detail);
  }
  [[nodiscard]] Built exclude(Exclusion status, std::string detail) const {
    return {Excluded{order.id, order.dims, status, std::move(detail)}};
  }
  [[noreturn]] void fail(std::size_t launch, const std::string& message) const {
    const std::string with = order.dims.empty() ? "" : fmt::format("with {}: ", config_text(order.dims));
    order.place(order.dims, launch).fail("{}{}", with, message);
  }

  void begin() {
    begun = true;
    recipe = order.recipe(order.dims);
    for (std::size_t i = 0; i < launches().size() && !recipe.over_limit; ++i) {
      if (const auto reason = shape_over_limit(launches()[i])) recipe.over_limit = about(i, *reason);
    }
  }

  /// Gives the launch the PTX's names, or says why the configuration is excluded.
  std::optional<Built> link(std::size_t index, const std::vector<Buffer>& buffers, PointerWarnings& pointers) {
    Launch& launch = launches()[index];
    const Module& module = module_of(index);
    if (module.error) return exclude(Exclusion::kCompileError, *module.error);
    if (module.ptx.empty()) return std::nullopt;  // The runner asks the driver about it.
    const ptx::EntrySignature* entry = module.find_entry(launch.entry);
    if (entry == nullptr) {
      // A kernel that the source mentions may be left out by an #if in this configuration only.
      const std::string message = module.describe_missing_entry(launch.entry);
      if (!module.source || !module.source->may_use(launch.entry.substr(launch.entry.rfind(':') + 1)))
        fail(index, message);
      return exclude(Exclusion::kCompileError, message);
    }
    if (const auto mismatch = argument_mismatch(launch, *entry)) fail(index, *mismatch);
    if (const auto reason = entry_over_limit(launch, *entry, module.signatures.target)) {
      return exclude(Exclusion::kOverLimit, about(index, *reason));
    }
    if (module.assembly && module.assembly->cubin.empty())
      return exclude(Exclusion::kCompileError, module.assembly->log);
    pointers.review(buffers, launch, *entry, [&] { return order.place(order.dims, index).name(); });
    launch.entry = entry->name;
    if (const auto reason = give_arrays_for_sampling(launch, module.ptx, buffers)) fail(index, *reason);
    for (Symbol& symbol : launch.symbols) {
      if (const auto name = module.lowered.find("&" + symbol.name); name != module.lowered.end())
        symbol.name = name->second;
    }
    return std::nullopt;
  }

  /// The gravest verdict of any launch.
  Gate judge() {
    Gate gravest;
    for (std::size_t i = 0; i < launches().size(); ++i) {
      const std::optional<gate::Judge>& module_judge = module_of(i).judge;
      const Gate own = module_judge ? judge_launch(*module_judge, launches()[i]) : Gate{};
      if (i > 0 && own.verdict <= gravest.verdict) continue;
      gravest = {own.verdict, own.verdict == GateVerdict::kClean ? own.reason : about(i, own.reason)};
    }
    return gravest;
  }
};

void Built::rethrow_failure() const {
  if (const auto* failure = std::get_if<std::exception_ptr>(&result)) std::rethrow_exception(*failure);
}

void Builder::build(Order order) {
  shop_.pool->post([this, job = std::make_shared<Job>(Job{std::move(order)})]() { advance(job); });
}

bool Builder::gather_modules(const std::shared_ptr<Job>& job) {
  const auto resume = [this, job](SharedModule module) {
    job->modules.push_back(std::move(module));
    shop_.pool->post_first([this, job]() { advance(job); });
  };
  for (std::size_t unit = job->modules.size(); unit < job->recipe.units.size(); ++unit) {
    SharedModule module = shop_.modules->get(job->recipe, unit, resume);
    if (!module) return false;
    job->modules.push_back(std::move(module));
  }
  return true;
}

void Builder::advance(const std::shared_ptr<Job>& job) {
  Built built;
  try {
    if (!job->begun) job->begin();
    if (!job->recipe.over_limit && !gather_modules(job)) return;
    built = assemble(*job);
  } catch (...) {
    built.result = std::current_exception();
  }
  job->order.done(std::move(built));
}

Built Builder::assemble(Job& job) const {
  if (job.recipe.over_limit) return job.exclude(Exclusion::kOverLimit, *job.recipe.over_limit);
  if (job.recipe.compile_error) return job.exclude(Exclusion::kCompileError, *job.recipe.compile_error);
  if (job.recipe.program_error) return job.exclude(Exclusion::kProgramError, *job.recipe.program_error);
  for (const SharedModule& module : job.modules) {
    if (module->failure) std::rethrow_exception(module->failure);
  }
  const std::vector<Buffer> buffers = buffers_of(shared_, job.recipe.candidate);
  for (std::size_t i = 0; i < job.launches().size(); ++i) {
    if (auto excluded = job.link(i, buffers, shop_.pointers)) return std::move(*excluded);
  }
  Candidate& candidate = job.recipe.candidate;
  candidate.gate = job.judge();
  candidate.unsafe_candidate = candidate.gate.verdict == GateVerdict::kRefused;
  if (candidate.unsafe_candidate && !shop_.allow_unsafe_reason)
    return job.exclude(Exclusion::kRefused, candidate.gate.reason);

  std::uint32_t min_driver = 0;
  for (std::size_t i = 0; i < job.launches().size(); ++i) {
    const Module& module = job.module_of(i);
    const std::lock_guard lock(module.path_mutex);
    if (module.path.empty() && module.cubin_path.empty()) {
      if (!module.ptx.empty()) module.path = shop_.folder.store_code(module.ptx, ".ptx");
      if (module.assembly) module.cubin_path = shop_.folder.store_code(module.assembly->cubin, ".cubin");
    }
    job.launches()[i].ptx = module.path;
    job.launches()[i].cubin = module.cubin_path;
    if (module.ptx.empty()) continue;
    min_driver =
        std::max(min_driver, ptx::oldest_driver(module.signatures.version_major, module.signatures.version_minor));
  }
  candidate.id = job.order.id;
  candidate.dims = std::move(job.order.dims);
  candidate.listed = std::move(job.order.listed);
  candidate.warmup = measure_.warmup;
  candidate.repeats = measure_.repeats;
  return {std::move(candidate), job.module_of(0).signatures.target, min_driver};
}

}  // namespace ptxtune::planner
