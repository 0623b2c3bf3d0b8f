#include "tuner/job.hpp"

#include <algorithm>
#include <csignal>
#include <exception>
#include <utility>
#include <variant>

#include <iterator>
#include "base/arch.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "driver/local_arch.hpp"
#include "formats/plan_files.hpp"
#include "formats/saved_outputs.hpp"
#include "planner/idle_dimensions.hpp"
#include "planner/interrupts.hpp"
#include "tuner/earlier.hpp"

namespace ptxtune::tune {
namespace {

std::string arch_without_runner(const std::vector<Arch>& of_project) {
  if (auto arch = driver::local_arch()) return *arch;
  std::string arch = of_project.empty() ? "sm_75" : std::ranges::max(of_project, {}, &Arch::number).name();
  log::warn("no GPU found, so planning for {}; name the GPU's architecture with --arch, such as --arch sm_90", arch);
  return arch;
}

/// With "./" in front, a relative path that starts with a dash is not taken for a flag.
std::string as_argument(const fs::path& path) { return (path.string().starts_with('-') ? "." / path : path).string(); }

}  // namespace

Job::Job(const spec::Problems& problems, const Options& options, Means means)
    : problems_(problems),
      options_(options),
      with_(std::move(means)),
      budget_(Budget(options.run.budget_s, options.began).for_problems(problems.size())),
      listed_(spec::sweep_plan_of(problems)),
      files_(RunFiles::in_folder(options.folder, listed_)),
      folder_(options.folder),
      proposals_(problems, options, files_),
      lanes_(problems.size()),
      best_(problems.size()) {}

Job::~Job() {
  if (with_.runner != nullptr && !plans_.empty() && !closed_) stop_runner(SIGTERM);
}

std::vector<Plan> Job::plan() {
  compile();
  planner_.reset();
  for (const Plan& plan : plans_) {
    spec::for_problem(plan.problem, plans_.size(), [&] {
      check_plan(plan, PlanFolder(folder_.root()), fmt::format("{}: its plan", problems_.front().spec.file.string()));
    });
  }
  save_plans();
  folder_.remove_stale_files(plans_);
  return std::move(plans_);
}

Tuned Job::tune() {
  std::exception_ptr failure;
  try {
    compile();
  } catch (...) {
    failure = std::current_exception();
  }
  planner_.reset();  // No compiler disturbs the finalists.
  if (failure && plans_.empty()) std::rethrow_exception(failure);
  if (failure) stop_runner(caught_signal() != 0 ? caught_signal() : SIGTERM);
  await_runner();
  if (caught_signal() != 0) return {interrupt_exit_code()};
  if (failure) std::rethrow_exception(failure);
  if (closed_->error.empty())
    return {closed_->code, closed_->has_results() ? std::optional(files_.output()) : std::nullopt};
  const bool lacks_gpu = closed_->code == ExitCode::kMachine && !with_.runner->device();
  throw Error(closed_->code,
              closed_->error + (lacks_gpu ? "\nMeasuring needs a GPU. `ptxtune plan` needs none; copy its folder and "
                                            "ptxtune-runner to a machine with one."
                                          : ""));
}

void Job::compile() {
  if (!begin_planner()) return;
  if (!proposals_.may_resume()) propose();
  open();
  while (!closed_ && !all_added() && budget_.allows_new_candidate()) {
    planner::throw_if_interrupted();
    propose();
    feed_compiled();
    compile_ahead();
    if (!all_added()) attend();
  }
  log::debug("planned {} configurations", added_);
  const bool complete = all_added() && !proposals_.was_hurried();
  if (complete && proposals_.covers_space()) planner::check_idle_dimensions(problems_, plans_);
  send(feed::End{.complete = complete});
}

bool Job::begin_planner() {
  planner_.emplace(problems_, folder_, with_.compilers, with_.make_blueprint, options_.planner);
  compilations_.emplace(*planner_, with_.news);
  if (with_.runner == nullptr) {
    planner_->begin(planner_->needs_arch() ? arch_without_runner(planner_->project_architectures()) : "");
    return true;
  }
  while (planner_->needs_arch() && !with_.runner->device() && !closed_) {
    planner::throw_if_interrupted();
    attend();
  }
  if (closed_) return false;
  const std::optional<DeviceInfo> device = with_.runner->device();
  planner_->begin(device ? Arch(device->compute_capability).name() : "",
                  device ? static_cast<int>(device->cuda_version) : 0);
  return true;
}

void Job::open() {
  std::vector<Plan> heads;
  heads.reserve(problems_.size());
  for (std::size_t p = 0; p < problems_.size(); ++p) {
    const Plan& head = heads.emplace_back(planner_->head(p));
    // The runner asks too, but it does not know which files the spec has read.
    if (const auto folder = files_.outputs_folder(options_.run.save_outputs, p))
      require_room_for_outputs(head, *folder);
  }
  const PlanFolder files(folder_.root());
  proposals_.identify([&](std::size_t p) {
    return fmt::format("{} {} {} {}", heads[p].kernel, setup_digest(heads[p], files), planner_->code_digest(p),
                       name_of(options_.run.cache.value_or(heads[p].measure.cache)));
  });
  feed::Open open{.arguments = {as_argument(folder_.plan_file()), "-o", as_argument(files_.output())},
                  .spent_s = budget_.elapsed(),
                  .search = options_.search_info(),
                  .frees_at_once = static_cast<bool>(options_.planner.caller)};
  std::ranges::move(runner_arguments(options_.run), std::back_inserter(open.arguments));
  for (const PlannedProblem& one : listed_.problems)
    open.problems.push_back({one.problem, one.weight, one.name, heads[open.problems.size()]});
  send(open);
  plans_ = std::move(heads);
  for (Plan& plan : plans_) plan.candidates.reserve(proposals_.total().value_or(0) / plans_.size());
  progress_.emplace(proposals_.total(), budget_.deadline());
}

void Job::propose() {
  for (search::Cell& cell : proposals_.ask(with_.compilers.size(), budget_.allows_exploring())) {
    const std::uint64_t turn = lanes_[cell.problem].join();
    compilations_->order(std::move(cell), turn);
    ++proposed_;
  }
  if (proposals_.finished() && proposals_.learns() && !plans_.empty() && !std::exchange(told_of_ending_, true))
    send(feed::Ending{});
}

/// Only on the cores that proposals never take. A guess that slows a proposal down costs more than it saves.
void Job::compile_ahead() {
  const std::size_t spare = proposals_.spare_compilers(with_.compilers.size());
  if (compilations_->guesses() >= spare) return;
  for (const search::Cell& cell : proposals_.likely(with_.compilers.size())) {
    if (compilations_->guesses() < spare && compilations_->order_ahead(cell)) proposals_.note_compiled(cell);
  }
}

/// A model wants each new outcome soon. Until a candidate is right, the order chooses the reference; and it always
/// chooses what a budget or a shard covers.
Lane::Rule Job::rule_of(std::size_t problem) const {
  if (proposals_.learns()) return Lane::Rule::kAsTheyCome;
  return best_[problem] && !options_.run.budget_s && !options_.run.shard ? Lane::Rule::kMayOvertake
                                                                         : Lane::Rule::kInOrder;
}

void Job::feed_compiled() {
  for (const std::size_t p : std::exchange(stirred_, {})) {
    lanes_[p].let_through(rule_of(p), proposals_.resumed(p), [&](planner::Built built, std::size_t overtaken_by) {
      add(p, std::move(built), overtaken_by);
    });
  }
}

void Job::add(std::size_t problem, planner::Built built, std::size_t overtaken_by) {
  Plan& plan = plans_[problem];
  spec::for_problem(plan.problem, plans_.size(), [&] { built.rethrow_failure(); });
  plan.min_driver = std::max(plan.min_driver, built.min_driver);
  ++added_;
  if (auto* excluded = std::get_if<Excluded>(&built.result)) {
    proposals_.record({problem, excluded->dims});
    proposals_.tell({problem, excluded->dims}, std::nullopt);
    send(feed::Exclude{problem, *excluded});
    plan.excluded.push_back(std::move(*excluded));
    return;
  }
  auto& candidate = std::get<Candidate>(built.result);
  if (options_.search.strategy != search::StrategyKind::kExhaustive && candidate.listed.empty()) {
    const space::Point point = problems_[problem].space.locate(candidate.dims).value_or(space::Point{});
    candidate.listed.assign(point.begin(), point.end());
  }
  if (with_.runner == nullptr) {
    proposals_.pass_over();
  } else {
    proposals_.record({problem, candidate.dims});
    send(feed::Measure{problem, candidate, overtaken_by});
  }
  plan.candidates.insert(plan.candidates.end() - static_cast<std::ptrdiff_t>(overtaken_by), std::move(candidate));
}

void Job::attend() {
  for (auto& news : with_.news.take()) std::visit([&](auto& one) { take(std::move(one)); }, news);
  if (!progress_) return;
  if (with_.runner == nullptr) return progress_->show("planned", compiled_);
  const std::uint64_t answered = proposals_.answered();
  // The best of several problems do not compare.
  progress_->show_measured(std::min(answered, added_), best_.size() == 1 ? best_.front().value_or(0) : 0,
                           !planner_ && answered >= added_);

  const Clock::time_point now = Clock::now();
  if (!runner_accepted_ || runner_stopped_ || saved_ == added_ || (planner_ && now < next_save_)) return;
  save_plans();
  next_save_ = Clock::now() + std::max<Clock::duration>(std::chrono::seconds(2), 20 * (Clock::now() - now));
}

void Job::take(Compiled compiled) {
  if (!planner_) return;
  if (compilations_->accept(compiled)) {
    ++compiled_;
    stirred_.insert(compiled.problem);
    lanes_[compiled.problem].arrive(std::get<std::uint64_t>(compiled.what), std::move(compiled.built));
  } else if (auto* candidate = std::get_if<Candidate>(&compiled.built.result); candidate && !proposals_.finished()) {
    send(feed::Foresee{*candidate});
  }
}

void Job::take(const feed::FromRunner& message) {
  if (const auto* measured = std::get_if<feed::Measured>(&message)) {
    const auto& [problem, verdict] = *measured;
    runner_accepted_ = true;
    const search::Outcome outcome = outcome_of(verdict);
    proposals_.tell({problem, verdict.dims}, outcome);
    if (outcome && !best_[problem]) stirred_.insert(problem);
    if (outcome) best_[problem] = std::min(*outcome, best_[problem].value_or(*outcome));
    if (options_.on_verdict && verdict.status != Status::kNotRun) options_.on_verdict(plans_[problem].problem, verdict);
  } else if (const auto* owing = std::get_if<feed::Owing>(&message)) {
    budget_.owe(owing->seconds);
  } else if (const auto* closed = std::get_if<feed::Closed>(&message); closed != nullptr && !closed_) {
    closed_ = *closed;
  }
}

void Job::take(RunnerGone /*gone*/) {
  if (!closed_) closed_ = with_.runner->post_mortem();
}

void Job::send(const feed::ToRunner& message) const {
  if (with_.runner != nullptr) with_.runner->send(message);
}

void Job::save_plans() {
  if (saved_ != added_) folder_.write(listed_, plans_);
  saved_ = added_;
}

void Job::stop_runner(int signal) {
  if (!std::exchange(runner_stopped_, true)) with_.runner->interrupt(signal);
}

/// An earlier plan.json stays unless the runner took up this one.
void Job::await_runner() {
  while (!closed_) {
    if (caught_signal() != 0) stop_runner(caught_signal());
    attend();
  }
  progress_.reset();
  if (plans_.empty() || !(runner_accepted_ || closed_->has_results())) return;
  save_plans();
  folder_.remove_stale_files(plans_);
}

}  // namespace ptxtune::tune
