#include "program/study.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "capture/listing.hpp"
#include "driver/local_arch.hpp"
#include "planner/enumeration.hpp"
#include "program/printout.hpp"
#include "recording/names.hpp"

namespace ptxtune::program {
namespace {

Arch arch_of(const spec::Spec& spec) {
  const std::optional<std::string> local = driver::local_arch();
  if (!local)
    throw MachineError("a program is recorded by running it, and this machine has no GPU with an NVIDIA driver");
  return Arch(spec.arch.value_or(*local));
}

/// True where it changes nothing, or finds nothing but zeros.
bool shows_nothing(const capture::RecordedScene& scene) {
  std::set<std::pair<capture::MemoryId, std::string>> found;
  bool has_data = false;
  bool changes = false;
  for (const auto& event : scene.events) {
    const auto* snapshot = std::get_if<recording::Snapshot>(&event);
    if (snapshot == nullptr) continue;
    has_data = has_data || (!snapshot->is_after && !snapshot->is_zeros);
    changes = (found.emplace(snapshot->memory, snapshot->digest).second && snapshot->is_after) || changes;
  }
  return !has_data || !changes;
}

/// From start to end, with zeros in new memory.
capture::Request whole_run() { return {.code = true, .fresh_byte = 0}; }

}  // namespace

class Study::OwnBlueprint final : public Blueprint {
 public:
  explicit OwnBlueprint(Study& study)
      : study_(study), reference_{.dims = study.written_, .place = study.program_.place} {
    reference_.dims.merge(written_values(study.program_.knobs));
    if (const std::optional<Config>& start = study.settled_.spec.start; start && study.is_as_written(*start))
      reference_.dims = *start;
  }

  Plan shared(const StoreData& store) override {
    store_ = [this, store](const std::string& name, const recording::Snapshot& contents) {
      return paths_.get(contents.digest,
                        [&] { return store(name, study_.baseline_.value().trace().contents(contents.digest)); });
    };
    Plan plan = study_.baseline_.value().shared(store_, store);
    plan.knobs = study_.knobs_in_use_;
    return plan;
  }
  [[nodiscard]] Recipe recipe(const Config& config) const override { return study_.recipe(config, store_); }
  [[nodiscard]] spec::Place launch_place(const Config& /*config*/, std::size_t /*launch*/) const override {
    return study_.program_.place;
  }
  [[nodiscard]] const spec::ReferenceSpec* reference() const override { return &reference_; }

 private:
  Study& study_;
  spec::ReferenceSpec reference_;
  capture::Store store_;
  Memo<std::string, std::string> paths_;
};

Study::Study(const spec::Settled& settled, unsigned jobs, std::uint32_t device)
    : settled_(settled),
      program_(std::get<spec::ProgramSpec>(settled.spec.subject)),
      arch_(arch_of(settled.spec)),
      bench_(program_, arch_, device),
      written_(planner::Enumeration(settled).next().value()) {
  for (const Knob& knob : program_.knobs) written_.erase(knob.name);
  if (!written_.empty() && !program_.build.empty() && !settled.spec.start)
    program_.place.fail("the source does not say what {} is today; give that as the 'start' under [space]",
                        written_.begin()->first);
  capture::note_files_named_in(program_.run, program_.folder);
  try {
    prepare(jobs);
  } catch (...) {
    bench_.cancel();
    helpers_.clear();
    throw;
  }
}

Study::~Study() {
  bench_.cancel();
  helpers_.clear();
}

/// The cores that the first runs leave free build the configurations that come next.
void Study::prepare(unsigned jobs) {
  const std::size_t dimensions = settled_.space.dimensions().size();
  std::promise<std::shared_ptr<const Survey>> written;
  written_survey_ = written.get_future();
  std::set<Config> begun{written_};
  std::vector<std::future<std::shared_ptr<const Survey>>> probes;
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
    const std::vector<Config> choices = probes_of(dimension);
    if (choices.empty()) continue;
    begun.insert(choices.front());
    std::packaged_task<std::shared_ptr<const Survey>()> task([this, choices] { return probe(choices); });
    probes.push_back(task.get_future());
    helpers_.push_back(std::async(begun.size() <= jobs ? std::launch::async : std::launch::deferred, std::move(task)));
  }
  planner::Enumeration configs(settled_);
  for (std::optional<Config> config; begun.size() < jobs && (config = configs.next());) {
    if (const auto [changes, is_new] = begun.insert(changes_in(*config)); is_new)
      helpers_.push_back(std::async(std::launch::async, [this, own = *changes] { bench_.build(own); }));
  }

  capture::Request first = whole_run();
  first.results = true;
  Run run = run_as_written(first);
  written_output_ = std::move(run.output);
  bench_.expect_runs_of(run.wall);
  knobs_in_use_ = bench_.knobs_read_by(written_);
  written.set_value(std::make_shared<const Survey>(std::move(run.trace), arch_));
  for (std::size_t i = 0; i < probes.size(); ++i) {
    helpers_[i].wait();
    if (std::shared_ptr<const Survey> other = probes[i].get()) others_.push_back(std::move(other));
  }
  record_baseline();
}

Config Study::changes_in(Config config) const {
  const std::vector<KnobChange> changes = changes_for(program_.knobs, config);
  std::erase_if(config, [&](const auto& value) {
    const auto is_own = [&](const KnobChange& change) { return change.knob->name == value.first; };
    return !written_.contains(value.first) && std::ranges::none_of(changes, is_own);
  });
  return config;
}

/// The start with other values of this dimension, as far as the constraints allow. The ends of its list come first.
std::vector<Config> Study::probes_of(std::size_t dimension) const {
  constexpr std::size_t kMostProbes = 4;
  const space::Space& space = settled_.space;
  const space::Point start = space.locate(planner::Enumeration(settled_).next().value()).value();
  const auto count = static_cast<std::uint32_t>(space.dimensions()[dimension].values.size());
  std::vector<Config> probes;
  space::Rng rng(dimension);
  for (std::uint32_t turn = 0; turn < count && probes.size() < kMostProbes; ++turn) {
    space::Point wanted = start;
    wanted[dimension] = turn % 2 == 0 ? count - 1 - turn / 2 : turn / 2;
    const std::optional<space::Point> legal = space.contains(wanted) ? wanted : space.repair(wanted, dimension, rng);
    if (!legal || (count > 1 && *legal == start)) continue;
    if (Config changes = changes_in(space.config(*legal)); changes != written_) probes.push_back(std::move(changes));
  }
  return probes;
}

/// The first that runs and changes a kernel, else the last that runs, else null.
std::shared_ptr<const Survey> Study::probe(const std::vector<Config>& choices) {
  std::shared_ptr<const Survey> found;
  for (const Config& changes : choices) {
    Run run = bench_.run(changes, whole_run());
    if (run.failure) {
      failures_.get(changes, [&] { return std::make_shared<const Run>(std::move(run)); });
      continue;
    }
    found = std::make_shared<const Survey>(std::move(run.trace), arch_);
    if (!changed_stems(*written_survey_.get(), *found).empty()) break;
  }
  return found;
}

Run Study::run_as_written(const capture::Request& request) {
  Run run = bench_.run(written_, request);
  if (!run.failure) return run;
  program_.place.fail("as written, {}{}", *run.failure,
                      run.did_not_build ? ""
                                        : "\nIt must end with exit code 0, and gets no standard input. A spec's 'run' "
                                          "is a shell command, such as \"./a.out < input.txt\".");
}

std::vector<const Survey*> Study::others() const {
  std::vector<const Survey*> all;
  std::ranges::transform(others_, std::back_inserter(all), [](const auto& other) { return other.get(); });
  return all;
}

std::set<std::string> Study::wanted_stems() const {
  const Survey& written = *written_survey_.get();
  std::set<std::string> stems;
  for (const std::string& entry : program_.entries) {
    const auto is_meant = [&](const recording::Kernel& kernel) { return recording::is_called(kernel.name, entry); };
    if (std::ranges::none_of(written.trace.kernels, is_meant))
      program_.place.fail("the program launches no '{}'{}", entry, advice(entry, capture::stems_in(written.trace)));
    for (const recording::Kernel& kernel : written.trace.kernels) {
      if (is_meant(kernel)) stems.insert(recording::stem_of(kernel.name));
    }
  }
  if (!stems.empty()) return stems;
  for (const auto& other : others_) stems.merge(changed_stems(written, *other));
  if (!stems.empty()) return stems;
  if (others_.empty()) return {written.trace.stems.begin(), written.trace.stems.end()};
  std::vector<std::string> names;
  std::ranges::transform(settled_.space.dimensions(), std::back_inserter(names), &Dimension::name);
  program_.place.fail(
      "no kernel's code or launch changes with {}; do the kernels use it, and does no -D take its place?",
      fmt::join(names, " or "));
}

capture::Request Study::scene_request() const {
  capture::Request request = whole_run();
  std::ranges::transform(script_, std::back_inserter(request.scenes), &ScriptedScene::where);
  return request;
}

/// A scene that shows nothing, as a warm-up on zeros does, gives way to a later one of its kind.
void Study::record_baseline() {
  constexpr int kMostTries = 3;
  const Survey& written = *written_survey_.get();
  script_ = write_script(written, others(), wanted_stems(), dull_);
  for (int tries = 1;; ++tries) {
    capture::Request request = scene_request();
    request.outputs = true;
    Run run = run_as_written(request);
    std::set<std::size_t> dull = dull_;
    for (std::size_t scene = 0; scene < script_.size(); ++scene) {
      if (shows_nothing(run.trace.scenes[scene])) dull.insert(script_[scene].begin);
    }
    if (auto later = write_script(written, others(), wanted_stems(), dull); later != script_ && tries < kMostTries) {
      script_ = std::move(later);
      dull_ = std::move(dull);
      continue;
    }
    recordings_.emplace();
    baseline_.emplace(Baseline::Sources{program_, written, others(), script_, arch_, bench_.scratch()},
                      std::move(run.trace));
    break;
  }
  for (const ScriptedScene& scene : script_) {
    log::debug("recorded {} launches from {}, {}, with the weight {}", scene.end - scene.begin,
               written.stem(scene.begin), scene.is_whole() ? "whole" : "once", scene.weight);
  }
}

std::unique_ptr<Blueprint> Study::blueprint() { return std::make_unique<OwnBlueprint>(*this); }

Recipe Study::recipe(const Config& config, const capture::Store& store) {
  const Config changes = changes_in(config);
  if (const auto why = rejected_.find(changes); why != rejected_.end()) return {.program_error = why->second};
  const Baseline& baseline = baseline_.value();
  const auto second_run = [&]() -> const capture::Trace& {
    return recordings_.value()
        .get(std::nullopt, [&] { return std::make_shared<const Run>(run_as_written(scene_request())); })
        ->trace;
  };
  if (changes == written_) return baseline.recipe(baseline.trace(), store, second_run);
  const SharedRun run = recordings_.value().get(changes, [&] {
    SharedRun failed = failures_.get(changes, [] { return SharedRun(); });
    SharedRun made = failed ? failed : std::make_shared<const Run>(bench_.run(changes, scene_request()));
    bench_.set_aside(changes);
    return made;
  });
  if (run->did_not_build) return {.compile_error = run->failure};
  if (run->failure) return {.program_error = run->failure};
  try {
    return baseline.recipe(run->trace, store, second_run);
  } catch (const InputError& error) {
    return {.program_error = error.what()};
  }
}

/// Of the kernels that the scenes have, and those that the program as written lacks.
double Study::kernel_ms(const capture::Trace& trace) const {
  const Survey& written = *written_survey_.get();
  std::set<std::string> recorded;
  for (const ScriptedScene& scene : script_) {
    for (std::size_t i = scene.begin; i < scene.end; ++i) recorded.insert(written.stem(i));
  }
  double ms = 0;
  for (const recording::Time& time : trace.times) {
    const std::string stem = recording::stem_of(time.kernel);
    if (recorded.contains(stem) || !written.habits.contains(stem)) ms += time.ms;
  }
  return ms;
}

/// New memory is poisoned, unless the program as written needs the zeros that a GPU happens to give it.
Run Study::run_for_comparison(capture::Request& request, const ResultRules& rules) {
  request.fresh_byte = kPoisonByte;
  Run run = bench_.run(written_, request);
  if (!run.failure && Printout(written_output_, run.output).is_steady() &&
      Aftermath(written_survey_.get()->trace, run, rules).is_steady())
    return run;
  request.fresh_byte = 0;
  return run_as_written(request);
}

Confirmation Study::confirm(const Config& winner, Outputs outputs, double slowdown) {
  constexpr double kNoise = 1.02;
  constexpr double kResolutionMs = 0.002;
  constexpr int kMostRuns = 3;
  capture::Request request = whole_run();
  request.times = true;
  const Config changes = changes_in(winner);
  if (changes == written_) {
    const double ms = kernel_ms(run_as_written(request).trace);
    return {ProgramTimes{ms, ms}};
  }
  const auto reject = [&](const std::string& why) {
    log::info("{} does not win: {}", config_text(winner), rejected_[changes] = "run to its end, " + why);
    return Confirmation{};
  };
  request.results = true;
  const ResultRules rules = baseline_.value().result_rules();
  const Run written = run_for_comparison(request, rules);
  Run run = bench_.run(changes, request);
  if (run.failure) return reject(*run.failure);
  const Printout printout(written_output_, written.output);
  std::optional<std::string> fault =
      printout.objection_to(run.output, std::max(kCoarseTolerance, program_.check.rtol.value_or(0)));
  if (!fault && outputs == Outputs::kAlike)
    fault = Aftermath(written_survey_.get()->trace, written, rules).other_results(run);
  if (fault) return reject("the program " + *fault);
  ProgramTimes times{kernel_ms(written.trace), kernel_ms(run.trace)};
  std::optional<std::string> missing_line = printout.line_missing_in(run.output);

  others_.push_back(std::make_shared<const Survey>(std::move(run.trace), arch_));
  if (write_script(*written_survey_.get(), others(), wanted_stems(), dull_) != script_) {
    log::info("{} changes launches that were not recorded, so all are recorded again", config_text(winner));
    record_baseline();
    return {};
  }
  request.results = false;
  for (int runs = 1; times.winner_ms > kNoise * slowdown * times.written_ms + kResolutionMs; ++runs) {
    if (runs == kMostRuns)
      return reject(
          fmt::format("its kernels take {:.4g} ms, and {:.4g} ms as written", times.winner_ms, times.written_ms));
    times.written_ms = std::min(times.written_ms, kernel_ms(run_as_written(request).trace));
    if (run = bench_.run(changes, request); run.failure) return reject(*run.failure);
    times.winner_ms = std::min(times.winner_ms, kernel_ms(run.trace));
  }
  return {times, std::move(missing_line)};
}

}  // namespace ptxtune::program
