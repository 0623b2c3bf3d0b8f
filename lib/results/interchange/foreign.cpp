#include "interchange/foreign.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune::interchange {
namespace {

bool is_time(const Json& value) {
  return value.is_number() && value.get<double>() > 0 && std::isfinite(value.get<double>());
}

bool same_dimensions(const Config& a, const Config& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.first == y.first; });
}

}  // namespace

void RecordPlace::refuse(std::string_view problem) const {
  throw InputError("{}: {}: {}", origin, excerpt(record, 100), excerpt(problem, 400));
}

std::optional<Status> status_of_failure_word(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  const auto& word = value.get_ref<const std::string&>();
  if (word == "CompilationFailedConfig") return Status::kCompileError;
  if (word == "RuntimeFailedConfig" || word == "ErrorConfig") return Status::kLaunchError;
  if (word == "InvalidConfig") return Status::kNotRun;
  return std::nullopt;
}

double set_times(Verdict& verdict, const Json& samples, const Json& headline, double to_ms, const RecordPlace& place) {
  if (!samples.is_null() && !samples.is_array()) place.refuse("the samples should be a list of numbers");
  for (const Json& sample : samples) {
    // A coarse timer may give 0 for a short kernel.
    if (!is_time(sample) && sample != 0)
      place.refuse(fmt::format("a sample is {:.40}; times are positive numbers", sample.dump()));
    verdict.times_ms.push_back(sample.get<double>() * to_ms);
  }
  if (verdict.times_ms.empty()) {
    if (headline.is_null()) place.refuse("it is not marked as failed, yet has neither samples nor a 'time'");
    if (!is_time(headline)) place.refuse(fmt::format("'time' is {:.40}; times are positive numbers", headline.dump()));
    verdict.times_ms.push_back(headline.get<double>() * to_ms);
  }
  verdict.status = Status::kOk;
  verdict.summary = stats::summarize(verdict.times_ms);
  if (verdict.summary->median_ms == 0) place.refuse("the samples' median is 0; times are positive numbers");
  verdict.stop_reason = StopReason::kFixed;
  verdict.repeats = static_cast<std::uint32_t>(verdict.times_ms.size());
  return is_time(headline) ? headline.get<double>() * to_ms : verdict.summary->median_ms;
}

void ForeignRun::add(Verdict verdict, double headline_ms, const RecordPlace& place) {
  if (verdict.id.empty()) {
    if (!verdicts_.candidates.empty() && !same_dimensions(verdict.dims, verdicts_.candidates.front().dims)) {
      place.refuse(fmt::format("its parameters ({}) are not those of the first result ({})", config_text(verdict.dims),
                               config_text(verdicts_.candidates.front().dims)));
    }
    verdict.id = config_id(verdicts_.kernel, verdict.dims);
  }
  if (!seen_.insert(verdict.id).second) return;
  if (can_win(verdict) && (!tools_best_ || headline_ms < tools_best_ms_)) {
    tools_best_ = verdicts_.candidates.size();
    tools_best_ms_ = headline_ms;
  }
  verdicts_.candidates.push_back(std::move(verdict));
}

Verdicts ForeignRun::finish(bool cut_short, const std::string& winner) && {
  verdicts_.settings.stopping = Stopping::kFixed;
  if (cut_short) {
    verdicts_.complete = false;
    verdicts_.notes.push_back(
        fmt::format("The file is cut short; its first {} configurations were read.", verdicts_.candidates.size()));
  }
  rank(verdicts_);
  if (const Verdict* named = find_verdict(verdicts_, winner); named != nullptr && can_win(*named)) {
    rank(verdicts_, winner);
  } else if (tools_best_ && verdicts_.best) {
    const Verdict& theirs = verdicts_.candidates[*tools_best_];
    if (stats::tied(*theirs.summary, *find_verdict(verdicts_, *verdicts_.best)->summary)) {
      rank(verdicts_, theirs.id);
    } else {
      verdicts_.notes.push_back(
          fmt::format("Ranked by medians. By the file's own 'time', the best is {}.", config_text(theirs.dims)));
    }
  }
  return std::move(verdicts_);
}

}  // namespace ptxtune::interchange
