#include "worker/trace.hpp"

#include <gtest/gtest.h>

#include <array>

#include "base/files.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

Trace sample_trace(double second_step_ms = 0.002) {
  const std::vector<TraceField> fields{{"source", TraceConstant{"table"}},
                                       {"status.code", DeviceValue{"receipt", 0, ElementType::kU32}, {{3, "overflow"}}},
                                       {"status.rows", DeviceValue{"receipt", 4, ElementType::kI32}, {}, 2},
                                       {"join.nanos", Observation{Observation::Kind::kElapsedNanos, {"join"}}},
                                       {"join.writes", Observation{Observation::Kind::kHostWriteOps, {"join"}}},
                                       {"launches", Observation{Observation::Kind::kKernelLaunches, {}}}};
  const std::vector<Launch> launches{{.label = "scan"}, {.label = "join"}, {.label = "join"}};
  const std::vector<StepObservation> steps{{1, {1, 5}}, {second_step_ms, {1, 1}}, {0.0005, {1, 0}}};
  return {fields, launches, steps, [](const DeviceValue& first, std::uint32_t count) {
            return std::string(bytes_of(std::array{3, 70, -1}).substr(first.offset, count * size_of(first.type)));
          }};
}

std::pair<Status, std::string> rejection_of(const std::vector<Condition>& conditions) {
  try {
    sample_trace().require(conditions, {{"capacity", 64}});
  } catch (const Rejection& rejection) {
    return {rejection.status(), rejection.what()};
  }
  return {Status::kOk, ""};
}

TEST(Trace, NestsConstantsReadbacksAndObservations) {
  EXPECT_EQ(sample_trace().json().dump(), R"({"source":"table","status":{"code":"overflow","rows":[70,-1]},)"
                                          R"("join":{"nanos":2500,"writes":1},"launches":3})");
}

TEST(Trace, TheFirstFailedConditionDecidesAndNamesTheValues) {
  const Condition holds{"launches", "launches == 3", "unused"};
  const Condition fits{"fits", "status.rows.0 <= capacity", "{status.code}: {status.rows.0} > {capacity} {x}", true};
  const Condition resident{"residency", "join.writes == 0"};
  EXPECT_EQ(rejection_of({holds}).first, Status::kOk);
  EXPECT_EQ(rejection_of({holds, fits, resident}),
            std::pair(Status::kOverLimit, std::string("fits: overflow: 70 > 64 {x}")));
  EXPECT_EQ(rejection_of({resident}), std::pair(Status::kWrongResult, std::string("residency: not join.writes == 0")));
}

TEST(Trace, RefusesANegativeEventTime) { EXPECT_THROW(sample_trace(-1), Rejection); }

}  // namespace
}  // namespace ptxtune::worker
