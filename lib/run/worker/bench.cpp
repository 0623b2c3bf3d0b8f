#include "worker/bench.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "formats/kept_code.hpp"
#include "input/text_file.hpp"
#include "protocol/sampling_rules.hpp"
#include "worker/audit.hpp"
#include "worker/energy_loop.hpp"
#include "worker/outputs.hpp"
#include "worker/rejection.hpp"
#include "worker/sensitivity.hpp"
#include "worker/trial.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::size_t kMostModules = 1024;
constexpr std::size_t kMostOperationsInAutoBatch = 1024;

Status status_of_refusal(CUresult code) {
  if (code == CUDA_ERROR_LAUNCH_TIMEOUT) return Status::kTimeout;
  const bool limit = code == CUDA_ERROR_OUT_OF_MEMORY || code == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
                     code == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE || code == CUDA_ERROR_INVALID_CLUSTER_SIZE;
  return limit ? Status::kOverLimit : Status::kLaunchError;
}

/// Bad values in what only this candidate has are its failure. In what all share, they end the run.
template <typename Step>
auto as_its_own_fault(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw Rejection(Status::kLaunchError, "{}", error.what());
  }
}

double fastest(const std::vector<double>& times) { return *std::min_element(times.begin(), times.end()); }

double mean_weight_of(const std::vector<Sample>& samples) {
  Sample sum;
  for (const Sample& sample : samples) sum = {sum.real_ms + sample.real_ms, sum.weighted_ms + sample.weighted_ms};
  return sum.weighted_ms > 0 && sum.real_ms > 0 ? std::round(sum.weighted_ms / sum.real_ms * 1e4) / 1e4 : 1;
}

}  // namespace

Bench::Bench(Setup setup, const Equipment& equipment, KeptContents& kept, Memory::MakeRoom make_room)
    : with_(equipment),
      is_short_of_memory_(setup.free_bytes < with_.info.memory_bytes / 4 * 3),
      plan_(std::move(setup.plan)),
      folder_(setup.folder),
      sizes_(plan_.sizes, setup.free_bytes, with_.device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      modules_(folder_, with_.cache),
      memory_(with_.stream, with_.inspector, folder_, sizes_, with_.info.memory_bytes, kept, std::move(make_room)),
      flush_(with_.stream, with_.inspector, with_.device, plan_.measure.cache),
      timer_(with_.stream, with_.hold, flush_, memory_, with_.heartbeat, plan_.measure),
      tools_{with_.stream, with_.inspector, with_.heartbeat, memory_, timer_},
      examiner_(plan_, setup.problem, folder_, sizes_, tools_),
      placements_(with_.device, memory_),
      prober_(plan_, folder_, with_.cache, placements_, examiner_) {}

Outcome Bench::run(const Job& job) {
  Verdict verdict{.id = job.candidate.id, .dims = job.candidate.dims, .status = Status::kOk};
  Findings findings;
  if (job.follows_programs) with_.monitor.expect_leavers();
  try {
    attempt(job, verdict, findings);
    const bool needs_pace = job.kind == Job::Kind::kMeasure && plan_.measure.stopping == Stopping::kFixed;
    return {verdict, needs_pace ? with_.inspector.pace_ms() : 0, findings};
  } catch (const LostValues& values) {
    verdict.status = Status::kNotRun;
    findings.lost = {values.inputs};
  } catch (const Rejection& rejection) {
    if (job.kind == Job::Kind::kMeasure) verdict.refused_run_ms = rejection.run_ms();
    verdict.status = rejection.status();
    verdict.detail = rejection.what();
    if (verdict.status == Status::kWrongResult && !rejection.is_disagreement())
      verdict.cautions.insert(Caution::kOwnFault);
    // A plan may size its buffers by the memory that is free.
    verdict.cause = is_short_of_memory_ && verdict.status == Status::kOverLimit && verdict.kernel_launches > 0
                        ? Cause::kMachine
                        : rejection.cause();
  } catch (const driver::CudaError& error) {
    verdict.status = status_of_refusal(error.code());
    verdict.detail = error.what();
    if (verdict.status == Status::kTimeout)
      verdict.detail += "; the display's watchdog ended it, so use a GPU that drives no display";
    verdict.cause = error.is_the_machines() ? Cause::kMachine : Cause::kKernel;
  }
  verdict.times_ms.clear();
  verdict.clocks.reset();
  // Launches may still be queued. The supervisor replaces this worker after a timeout without waiting for them.
  if (verdict.status == Status::kTimeout) return {verdict, 0, findings};
  with_.heartbeat.begin(Activity::kRunning, plan_.measure.timeout_s + 1);
  try {
    with_.stream.synchronize("waiting for the launches of a failed candidate");
  } catch (const driver::CudaError& error) {
    // A context never works again after a device fault.
    verdict.status = Status::kFault;
    if (error.is_the_machines()) verdict.cause = Cause::kMachine;
    return {verdict, 0, findings};
  }
  with_.heartbeat.begin(Activity::kChecking);
  memory_.repair();
  return {verdict, 0, findings};
}

Pipeline Bench::load(const Candidate& candidate, Modules& modules) {
  with_.heartbeat.begin(Activity::kLoading);
  Pipeline pipeline =
      as_its_own_fault([&] { return Pipeline(candidate, with_.device, modules, memory_, sizes_, plan_.recorded); });
  with_.heartbeat.begin(Activity::kCopying);
  pipeline.variables().set_lasting(with_.stream);
  return pipeline;
}

void Bench::attempt(const Job& job, Verdict& verdict, Findings& findings) {
  if (job.kind == Job::Kind::kKeepCode) return keep_code(job);
  prober_.clean_up();
  if (job.kind == Job::Kind::kMeasure) {
    timer_.forget_batches();
    // A sweep prepares other inputs between its candidates, and reading their values back takes long.
    if (examiner_.holds_other_bases() && driver::Device::free_bytes() < with_.info.memory_bytes / 2)
      examiner_.release_other_bases();
    placements_.release();
    Variables::release_staged(memory_);
    if (modules_.size() > kMostModules) modules_.clear();
  }
  for (const Buffer& own : job.candidate.buffers) as_its_own_fault([&] { return memory_.bytes_of_buffer(own); });
  examiner_.bind(job.candidate, job.kind == Job::Kind::kRunOn ? job.basis.on(InputSet::kPlanned) : job.basis);
  if (job.kind == Job::Kind::kSurvey) return survey(job, findings);
  if (job.kind == Job::Kind::kExpect) return as_its_own_fault([&] { examiner_.expect(job.files); });
  if (job.kind == Job::Kind::kSketch) {
    findings.answers = examiner_.checker().answers();
    return;
  }
  // A reference that remembered its planned inputs would give wrong expected values for any others.
  Modules fresh(folder_, with_.cache);
  const Prober::Load load_from = [&](Modules& modules) { return load(job.candidate, modules); };
  if (job.kind == Job::Kind::kRunBare) return prober_.run_bare(fresh, load_from);
  const bool is_reference = job.kind == Job::Kind::kReference || job.kind == Job::Kind::kRenew;
  Pipeline pipeline = load_from(is_reference && job.basis != Basis{} ? fresh : modules_);
  verdict.resources = pipeline.resources();
  verdict.code = pipeline.code();
  if (pipeline.has_unfit_cubin()) verdict.cautions.insert(Caution::kCubinUnfit);
  if (pipeline.keeps_lines() && plan_.measure.cache == CacheMode::kCold) verdict.cautions.insert(Caution::kKeepsLines);
  const Subject subject{job.candidate, pipeline, verdict};
  switch (job.kind) {
    case Job::Kind::kReference:
      return examiner_.adopt(subject);
    case Job::Kind::kRenew:
      return examiner_.renew(subject);
    case Job::Kind::kMeasure:
      return measure(job, pipeline, verdict);
    case Job::Kind::kSample:
      return take_turn(job, pipeline, verdict);
    case Job::Kind::kLoop:
      return loop(job, pipeline, verdict, findings);
    case Job::Kind::kCount:
      return count(job, pipeline, findings);
    case Job::Kind::kAudit:
      return audit(job, subject, findings);
    case Job::Kind::kProbe:
      if (job.basis == kPeerBasis) examiner_.adopt(subject);
      return prober_.probe(job, subject, modules_, load_from, findings);
    case Job::Kind::kPerturb:
      findings.responses = perturb(examiner_, subject, plan_);
      return;
    case Job::Kind::kRunOn:
      examiner_.check(subject, {Poison::kSecond, Poison::kFirst});
      return check_on(job.basis, examiner_, subject, {});
    case Job::Kind::kRecheck:
      return recheck(job, subject);
    case Job::Kind::kTrial:
      return Trial(job, examiner_, placements_).run(subject, [&] { return load_from(modules_); });
    case Job::Kind::kUnwritten:
      findings.partly_written = partly_written(examiner_, subject);
      return;
    case Job::Kind::kExpect:
    case Job::Kind::kSurvey:
    case Job::Kind::kSketch:
    case Job::Kind::kRunBare:
    case Job::Kind::kKeepCode:
      return;
  }
}

void Bench::recheck(const Job& job, const Subject& subject) {
  const auto check = [&] { check_on(job.basis, examiner_, subject, {Poison::kSecond, Poison::kFirst}); };
  if (job.save_folder.empty()) return check();
  on_wrong_result_say(kOnALaterRun, check);
  with_.heartbeat.begin(Activity::kCopying, 10 * setup_timeout_s());
  save_outputs(plan_, folder_, job.candidate, with_.stream, memory_, job.save_folder);
}

void Bench::survey(const Job& job, Findings& findings) {
  findings.surveys = examiner_.checker().survey(job.basis);
  findings.has_constant_input = std::ranges::any_of(examiner_.buffers(), [&](const Buffer& buffer) {
    const Column input = memory_.column(buffer.name);
    return buffer.role == Role::kIn && is_float(buffer.type) && std::holds_alternative<FileInit>(buffer.init) &&
           input.len() > kFewElements && with_.inspector.is_constant(input);
  });
  if (std::ranges::all_of(findings.surveys, [](const Survey& one) { return one.new_nans == 0; })) return;
  for (const Buffer& buffer : examiner_.buffers()) {
    if (!holds_input(buffer) || !is_float(buffer.type)) continue;
    const Survey input = with_.inspector.survey(memory_.column(buffer.name), 0);
    findings.has_finite_inputs &= input.new_nans + input.overflowed == 0;
  }
}

void Bench::keep_code(const Job& job) {
  for (const Launch* launch : kernels_of(job.candidate)) {
    if (modules_.get(*launch).code == Code::kCubin) continue;
    const std::string ptx = read_code(folder_.resolve(launch->ptx), kMaxJsonBytes);
    const std::string image = with_.cache.image(ptx);
    if (image != ptx) write_file(kept_cubin(job.save_folder, ptx, with_.info), image);
  }
}

void Bench::audit(const Job& job, const Subject& subject, Findings& findings) {
  if (job.basis == kPeerBasis) examiner_.adopt(subject);
  Auditor auditor(plan_, examiner_, job);
  auditor.check_outputs(subject);
  if (job.basis == kPeerBasis || !auditor.may_remember(subject.verdict, modules_)) return;
  Modules fresh(folder_, with_.cache);
  Pipeline untouched = load(job.candidate, fresh);
  auditor.look_for_memory({job.candidate, untouched, subject.verdict}, fresh, findings);
}

void Bench::measure(const Job& job, Pipeline& pipeline, Verdict& verdict) {
  const Subject subject{job.candidate, pipeline, verdict};
  const double run_ms = examiner_.check(subject, {Poison::kFirst, Poison::kFirst});
  if (plan_.measure.stopping == Stopping::kFixed) {
    sample_fixed(job, pipeline, verdict, run_ms);
  } else {
    sample_briefly(job, pipeline, verdict, run_ms);
  }
  if (verdict.stop_reason == StopReason::kDropped) return memory_.require_intact();
  // Scratch stays as the samples left it: a kernel that leans on what it finds there must be seen to.
  on_wrong_result_say(kOnALaterRun, [&] { examiner_.check(subject, {.outputs = Poison::kSecond}); });
}

void Bench::sample_fixed(const Job& job, Pipeline& pipeline, Verdict& verdict, double run_ms) {
  with_.monitor.finish_warming_up();
  run_ms = warm_up(pipeline, job.candidate.warmup, run_ms);
  const std::uint32_t batch = first_batch(pipeline, run_ms);
  take(job, pipeline, verdict, {batch > 1 ? 1U : 0U, job.candidate.repeats, batch, run_ms});
  verdict.stop_reason = StopReason::kFixed;
}

void Bench::sample_briefly(const Job& job, Pipeline& pipeline, Verdict& verdict, double run_ms) {
  const auto is_above_cutoff = [&](double ms, double weight) {
    return job.cutoff_ms > 0 && ms > job.cutoff_ms + weight * kEventOverheadMs;
  };
  const double least_weight = pipeline.least_weight();
  const auto out_of_race = [&](double real_ms) { return is_above_cutoff(least_weight * real_ms, least_weight); };
  // A short kernel's first run says little, so only a longer one is suspected on it and spared the warm-up.
  const bool suspect = out_of_race(run_ms) && auto_batch(run_ms, Precision::kBrief) == 1;
  if (!suspect) run_ms = warm_up(pipeline, screening_warm_ups(job.candidate.warmup, run_ms), run_ms);

  const std::uint32_t batch = first_batch(pipeline, run_ms);
  const std::uint32_t wanted = screening_samples(job.candidate.repeats, run_ms * batch);
  const std::uint32_t first = out_of_race(run_ms) ? std::min(wanted, run_ms > kLongRunMs ? 1U : 2U) : wanted;
  take(job, pipeline, verdict, {batch > 1 ? 1U : 0U, first, batch, run_ms});
  const bool dropped = is_above_cutoff(fastest(verdict.times_ms), verdict.mean_weight);
  if (!dropped && first < wanted) take(job, pipeline, verdict, {0, wanted - first, batch, run_ms});
  verdict.stop_reason = dropped ? StopReason::kDropped : StopReason::kScreened;
}

void Bench::take_turn(const Job& job, Pipeline& pipeline, Verdict& verdict) {
  with_.monitor.finish_warming_up();
  memory_.seal();
  // The untimed sample displaces what the previous candidate left in the caches.
  const std::uint32_t untimed = job.run_ms > kLongRunMs ? 0 : 1;
  take(job, pipeline, verdict, {untimed, job.samples, batch_for(pipeline, job.batch), job.run_ms, job.flush});
  memory_.require_intact();
}

void Bench::loop(const Job& job, Pipeline& pipeline, Verdict& verdict, Findings& findings) {
  memory_.seal();
  const EnergyLoop::Tools tools{with_.nvml, with_.stream, with_.heartbeat, timer_, plan_.measure.timeout_s};
  std::optional<Draw> draw;
  const auto [clocks, shared] = with_.monitor.sample(job.own_workers, [&](const std::function<void()>& look) {
    draw = EnergyLoop(tools, look).measure(pipeline, job);
  });
  memory_.require_intact();
  if (clocks && clocks->in_distress()) add_flag(verdict, kThrottledFlag);
  if (shared) {
    findings.obstacle =
        "other processes use the GPU, and its energy counter includes their work. Use a GPU of your own; if they are "
        "idle, say so with --idle-processes";
  } else if (!draw) {
    findings.obstacle = "the GPU's energy counter does not move. Use another GPU, or --objective time";
  }
  findings.draw = draw.value_or(Draw{});
}

void Bench::count(const Job& job, Pipeline& pipeline, Findings& findings) {
  memory_.seal();
  try {
    findings.counters = with_.counting.measure(pipeline, timer_, job, plan_.measure.timeout_s);
  } catch (const MachineError& error) {
    findings.obstacle = error.what();
  }
}

double Bench::warm_up(Pipeline& pipeline, std::uint32_t runs, double run_ms) {
  if (runs == 0) return run_ms;
  return std::ranges::min(timer_.sample(pipeline, {0, runs, 1, run_ms}), {}, &Sample::real_ms).real_ms;
}

std::uint32_t Bench::batch_for(Pipeline& pipeline, std::uint32_t wanted) {
  if (wanted == 1 || !timer_.can_batch(pipeline)) return 1;
  if (plan_.measure.batch != 0) return wanted;
  return static_cast<std::uint32_t>(
      std::clamp<std::size_t>(kMostOperationsInAutoBatch / pipeline.as_one_group().value().operations, 1, wanted));
}

std::uint32_t Bench::first_batch(Pipeline& pipeline, double run_ms) {
  return batch_for(pipeline, plan_.measure.batch != 0 ? plan_.measure.batch : auto_batch(run_ms, Precision::kBrief));
}

void Bench::take(const Job& job, Pipeline& pipeline, Verdict& verdict, const Sampling& sampling) {
  if (plan_.recorded) timer_.leave_out_launch_costs(with_.inspector);
  std::vector<Sample> samples;
  const auto [clocks, shared] = with_.monitor.sample(
      job.own_workers, [&](const std::function<void()>& look) { samples = timer_.sample(pipeline, sampling, look); });
  if (clocks && clocks->in_distress()) add_flag(verdict, kThrottledFlag);
  if (shared) add_flag(verdict, kSharedFlag);
  if (verdict.cautions.contains(Caution::kKeepsLines) && !driver::Device::release_kept_lines())
    add_flag(verdict, kWarmLinesFlag);
  ClockTally both;
  both.add(verdict.clocks);
  both.add(clocks);
  verdict.clocks = both.result();
  for (const Sample& sample : samples) verdict.times_ms.push_back(sample.weighted_ms + job.candidate.extra_ms);
  verdict.mean_weight = mean_weight_of(samples);
  verdict.batch = sampling.batch;
}

}  // namespace ptxtune::worker
