// CUPTI's range profiler. It is built on NVIDIA's headers, and so holds the runner's own structs to them.
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "fake/script/onlookers.hpp"
#include "fake/script/settings.hpp"

namespace {

using ptxtune::fake::setting_text;

constexpr std::size_t kPasses = 3;
constexpr std::size_t kImageBytes = 16;

struct Range {
  std::string kernel;  ///< The last that ran in it.
  double ns = 0;
  std::size_t launches = 0;
};

struct Session {
  CUpti_ProfilerRange kind = CUPTI_Range_INVALID;
  std::size_t most_ranges = 0;
  std::size_t passes = 0;
  bool is_counting = false;
  bool is_in_range = false;
  std::vector<Range> ranges;
};
Session& session() {
  static Session& one = *new Session;
  return one;
}

void count_kernel(const char* kernel, double ns) {
  Session& now = session();
  if (now.is_counting && now.kind == CUPTI_AutoRange) now.ranges.emplace_back();
  if (!now.is_counting || (now.kind != CUPTI_AutoRange && !now.is_in_range)) return;
  now.ranges.back() = {kernel, now.ranges.back().ns + ns, now.ranges.back().launches + 1};
}

/// The fake driver runs nothing until somebody waits.
void drain() { cuCtxSynchronize(); }

double value_of(const Range& range, const std::string& metric) {
  if (metric.starts_with("gpu__time_duration")) return range.ns;
  for (const std::string& one : ptxtune::fake::split_commas(setting_text("COUNTERS"))) {
    if (!(range.kernel + ":" + metric).starts_with(one.substr(0, one.find('=')))) continue;
    const double value = std::stod(one.substr(one.find('=') + 1));
    return metric.ends_with(".sum") ? value * static_cast<double>(range.launches) : value;
  }
  return metric.starts_with("sm__cycles_active") ? 100 : 0;
}

}  // namespace

/// Defines a function that first checks the size that its caller gave.
// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none.
#define FAKE_CUPTI(function, Params)                                                            \
  static CUptiResult do_##function(Params& given);                                              \
  CUptiResult function(Params* pParams) {                                                       \
    if (setting_text("CUPTI_CRASH") == #function) std::abort();                                 \
    const bool fits = pParams->structSize == Params##_STRUCT_SIZE && pParams->pPriv == nullptr; \
    return fits ? do_##function(*pParams) : CUPTI_ERROR_INVALID_PARAMETER;                      \
  }                                                                                             \
  static CUptiResult do_##function([[maybe_unused]] Params& given)
// NOLINTEND(bugprone-macro-parentheses)

FAKE_CUPTI(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params) {
  ptxtune::fake::look_on(count_kernel);
  const std::string refusal = setting_text("CUPTI_REFUSAL");
  return refusal.empty() ? CUPTI_SUCCESS : static_cast<CUptiResult>(std::stoi(refusal));
}

FAKE_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params) {
  given.pChipName = "GH100";
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params) {
  given.counterAvailabilityImageSize = kImageBytes;
  return given.ctx != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

FAKE_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params) {
  const bool fits = given.profilerType == CUPTI_PROFILER_TYPE_RANGE_PROFILER &&
                    std::string(given.pChipName) == "GH100" && given.pCounterAvailabilityImage != nullptr;
  return fits ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

FAKE_CUPTI(cuptiProfilerHostGetMetricProperties, CUpti_Profiler_Host_GetMetricProperties_Params) {
  const std::string lacking = setting_text("CUPTI_LACKS");
  const bool lacks = !lacking.empty() && std::string(given.pMetricName).find(lacking) != std::string::npos;
  return lacks ? CUPTI_ERROR_INVALID_METRIC_NAME : CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params) { return CUPTI_SUCCESS; }

FAKE_CUPTI(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params) {
  given.configImageSize = kImageBytes;
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params) { return CUPTI_SUCCESS; }

FAKE_CUPTI(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params) {
  session() = {};
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params) { return CUPTI_SUCCESS; }

FAKE_CUPTI(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params) {
  given.counterDataSize = kImageBytes * given.maxNumOfRanges;
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerCounterDataImageInitialize, CUpti_RangeProfiler_CounterDataImage_Initialize_Params) {
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params) {
  session().kind = given.range;
  session().most_ranges = given.maxRangesPerPass;
  const bool fits = given.replayMode == CUPTI_UserReplay && given.configSize == kImageBytes &&
                    given.counterDataImageSize == kImageBytes * given.maxRangesPerPass && given.numNestingLevels == 1;
  return fits ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

FAKE_CUPTI(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params) {
  session().ranges.clear();
  session().is_counting = true;
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params) {
  session().is_counting = false;
  given.isAllPassSubmitted = ++session().passes == kPasses ? 1 : 0;
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params) {
  drain();
  session().ranges.emplace_back();
  session().is_in_range = true;
  return session().kind == CUPTI_UserRange ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

FAKE_CUPTI(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params) {
  drain();
  session().is_in_range = false;
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params) {
  return session().passes == kPasses ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_READY;
}

FAKE_CUPTI(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params) {
  given.numTotalRanges = std::min(session().ranges.size(), session().most_ranges);
  return CUPTI_SUCCESS;
}

FAKE_CUPTI(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params) {
  for (std::size_t i = 0; i < given.numMetrics; ++i)
    given.pMetricValues[i] = value_of(session().ranges.at(given.rangeIndex), given.ppMetricNames[i]);
  return CUPTI_SUCCESS;
}
