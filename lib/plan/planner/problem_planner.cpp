#include "planner/problem_planner.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/log.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "planner/enumeration.hpp"
#include "planner/interrupts.hpp"
#include "planner/reference_command.hpp"

namespace ptxtune::planner {
namespace {

Built await(std::future<Built>& future) {
  Built built = wait_for(future);
  built.rethrow_failure();
  return built;
}

/// Empty when it can serve as the reference.
std::string objection_to_reference(const Built& built) {
  if (const auto* excluded = std::get_if<Excluded>(&built.result)) {
    const char* fault = excluded->status == Exclusion::kCompileError ? "does not compile"
                        : excluded->status == Exclusion::kOverLimit  ? "is over a limit"
                                                                     : "is refused by the barrier gate";
    return fmt::format("{}:\n{}", fault, excluded->detail);
  }
  const auto& candidate = std::get<Candidate>(built.result);
  return candidate.unsafe_candidate ? "is refused by the barrier gate:\n" + candidate.gate.reason : "";
}

}  // namespace

ProblemPlanner::ProblemPlanner(const spec::Settled& settled, Workshop& shop) : settled_(settled), shop_(shop) {
  spec::Spec spec = settled.spec;
  if (auto* kernel = std::get_if<spec::KernelSpec>(&spec.subject); kernel != nullptr && shop.toolchain) {
    if (shop.toolchain->first().toolkit().version < 13000) kernel->tensor_map_align = 64;
  }
  blueprint_ = shop.make_blueprint(spec);
  head_ = blueprint_->shared(
      [&](std::string_view name, std::string_view bytes) { return shop.folder.store_data(name, bytes); });
  head_.kernel = spec.kernel;
  if (spec.start) head_.start = config_id(spec.kernel, *spec.start);
  head_.problem.merge(spec.problem());
  head_.allow_unsafe_reason = shop.allow_unsafe_reason;
  head_.measure = spec.measure;
  for (const Config& config : spec.space.listed) listed_.emplace(config, listed_.size());
}

void ProblemPlanner::begin(const std::string& arch) {
  head_.arch = arch;
  for (const spec::CommandSpec* command : {blueprint_->compile_command(), blueprint_->reference_command()}) {
    if (command != nullptr && command->is_the_caller() && !shop_.caller)
      command->place.fail(
          "only `ptxtune serve` has a caller to ask; name a program, as in [\"python3\", \"script.py\"]");
  }
  if (const spec::CommandSpec* command = blueprint_->compile_command())
    command_ = std::make_unique<CompileCommand>(*command, head_, shop_);
  builder_ = std::make_unique<Builder>(shop_, head_);
  std::optional<Order> order = named_reference_order();
  if (!order) order = order_for(first_to_build());
  reference_ = start(std::move(*order));
}

/// First the configuration that is compiled first anyway. Then ever later ones, so that more dimensions have changed.
std::optional<Recipe> ProblemPlanner::probe(std::size_t number) const {
  if (const spec::ReferenceSpec* reference = named_reference();
      number == 0 && reference != nullptr && reference->launches.empty()) {
    return blueprint_->recipe(reference->dims);
  }
  Enumeration configs(settled_);
  std::optional<Config> config = configs.next();
  for (std::size_t skipped = 0; config && skipped < (std::size_t{1} << number) / 2; ++skipped) config = configs.next();
  return config ? std::optional(blueprint_->recipe(*config)) : std::nullopt;
}

Order ProblemPlanner::order_for(Config config) const {
  const auto recipe = [this](const Config& dims) {
    return command_ ? command_->complete(blueprint_->recipe(dims), dims) : blueprint_->recipe(dims);
  };
  const auto place = [this](const Config& dims, std::size_t launch) { return blueprint_->launch_place(dims, launch); };
  std::string id = config_id(settled_.spec.kernel, config);
  Order order{std::move(id), std::move(config), recipe, place};
  if (const auto found = listed_.find(order.dims); found != listed_.end()) order.listed = {found->second};
  return order;
}

const spec::ReferenceSpec* ProblemPlanner::named_reference() const {
  const bool is_used = head_.recorded || std::ranges::any_of(head_.checks, needs_reference);
  return is_used ? blueprint_->reference() : nullptr;
}

std::optional<PlainReference> ProblemPlanner::plain_reference() const {
  const bool is_used = named_reference() == nullptr && std::ranges::any_of(head_.checks, needs_reference);
  return is_used ? blueprint_->plain_reference() : std::nullopt;
}

/// Where no reference is named.
Config ProblemPlanner::first_to_build() const {
  Config config = plain_reference().value_or(PlainReference{}).dims;
  config.merge(Enumeration(settled_).next().value_or(Config{}));
  return config;
}

Reference ProblemPlanner::reference_of(Candidate candidate) const {
  if (const spec::ReferenceSpec* named = named_reference())
    return {named->launches.empty() ? Reference::Kind::kConfiguration : Reference::Kind::kKernel, std::move(candidate)};
  if (const std::optional<PlainReference> plain = plain_reference())
    return {Reference::Kind::kPlain, std::move(candidate), plain->independent_if};
  return {Reference::Kind::kFirst, std::move(candidate)};
}

std::optional<Order> ProblemPlanner::named_reference_order() const {
  const spec::ReferenceSpec* reference = named_reference();
  if (reference == nullptr) return std::nullopt;
  Order order = order_for(reference->dims);
  if (reference->launches.empty()) return order;
  order.id = config_id(settled_.spec.kernel + " reference", order.dims);
  order.recipe = [this, reference](const Config& /*dims*/) { return blueprint_->reference_recipe(*reference); };
  order.place = [reference](const Config& /*dims*/, std::size_t launch) {
    return reference->launches.at(launch).place;
  };
  return order;
}

std::future<Built> ProblemPlanner::start(Order order) {
  const auto promise = std::make_shared<std::promise<Built>>();
  order.done = [promise](Built built) { promise->set_value(std::move(built)); };
  builder_->build(std::move(order));
  return promise->get_future();
}

void ProblemPlanner::submit(Config config, std::function<void(Built)> done) {
  Order order = order_for(std::move(config));
  order.done = std::move(done);
  builder_->build(std::move(order));
}

/// The first configuration, in the plan's order, that makes a safe candidate.
std::optional<Built> ProblemPlanner::first_candidate() {
  constexpr int kMostFailures = 1000;
  Enumeration configs(settled_);
  configs.next();  // begin() started it.
  std::deque<std::future<Built>> started;
  started.push_back(std::move(reference_));
  for (int failures = 0; !started.empty(); started.pop_front()) {
    Built built = await(started.front());
    const std::string objection = objection_to_reference(built);
    if (objection.empty()) return built;
    const auto* excluded = std::get_if<Excluded>(&built.result);
    if (excluded != nullptr && excluded->status == Exclusion::kCompileError && ++failures == kMostFailures) {
      throw InputError(
          "{}: none of the first {} configurations compiles; if later ones do, make one the 'start'. {} {}",
          settled_.spec.file.string(), kMostFailures, config_text(excluded->dims), objection);
    }
    while (started.size() <= shop_.pool->size()) {
      std::optional<Config> config = configs.next();
      if (!config) break;
      started.push_back(start(order_for(std::move(*config))));
    }
  }
  return std::nullopt;
}

Plan ProblemPlanner::head(bool is_home) {
  const spec::ReferenceSpec* named = named_reference();
  std::optional<Built> built = named != nullptr || plain_reference() ? await(reference_) : first_candidate();
  Plan plan = head_;
  if (!built) {
    // With nothing to compare against, whatever is left (unsafe candidates at most) goes unchecked.
    std::erase_if(plan.checks, needs_reference);
    return plan;
  }
  if (const std::string objection = objection_to_reference(*built); !objection.empty()) {
    throw InputError("{}: the reference {}", named != nullptr ? named->place.name() : settled_.spec.file.string(),
                     objection);
  }
  if (const spec::CommandSpec* command = blueprint_->reference_command()) {
    const Clock::time_point began = Clock::now();
    take_expected_values({*command, shop_.caller}, buffers_of(plan, std::get<Candidate>(built->result)), plan,
                         shop_.folder);
    if (is_home)
      take_expected_for_probes({*command, shop_.caller}, std::get<Candidate>(built->result),
                               Seconds(seconds_since(began)), plan, shop_.folder);
  }
  if (plan.arch.empty()) plan.arch = built->target;
  plan.min_driver = built->min_driver;
  code_digest_ = candidate_digest(std::get<Candidate>(built->result), PlanFolder(shop_.folder.root()));
  if (std::ranges::any_of(plan.checks, needs_reference) || (plan.recorded && named != nullptr))
    plan.reference = reference_of(std::get<Candidate>(std::move(built->result)));
  log::debug("the reference is built");
  return plan;
}

}  // namespace ptxtune::planner
