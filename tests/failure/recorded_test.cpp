#include <numeric>

#include "failure/trial.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

using enum ElementType;

/// A plan as a program's recording gives it: inputs and expected outputs in files, and a named reference.
class Recorded : public Trial {
 protected:
  Recorded() {
    plan.recorded = true;
    buffer("in").init = counting_from<float>(0, "in.bin");
  }

  template <typename T>
  FileInit counting_from(T first, const std::string& file, std::size_t len = kElements) {
    std::vector<T> values(len);
    std::iota(values.begin(), values.end(), first);
    folder.write(file, bytes_of(values));
    return {file};
  }

  Outcome run_against_first() {
    plan.reference = Reference{.candidate = plan.candidates.front()};
    plan.start = plan.candidates.front().id;
    return run();
  }

  void add_sums(std::uint32_t blocks, int elements = kElements) {
    Candidate& candidate = add_feature("sums_by_block", {BufferArg{"out"}, BufferArg{"in"}, i32(elements)});
    candidate.launches[0].grid = {blocks, 1, 1};
    candidate.launches[0].block = {1, 1, 1};
    candidate.buffers = {{"out", kF32, blocks, Role::kOut}};
  }

  /// What four blocks leave.
  void expect_sums() {
    std::vector<float> sums(4);
    for (int i = 0; i < kElements; ++i) sums[i % 4] += static_cast<float>(i);
    expect_values(sums);
    buffer("out").len = 4;
  }
};

TEST_F(Recorded, TheReferenceGivesTheOutputsOfOtherInputs) {
  add("good", 50 * kMicrosecond);
  add_feature("ignores_its_input", {BufferArg{"out"}, BufferArg{"in"}});
  const Outcome outcome = run_against_first();
  EXPECT_EQ(plan_violations(read_file(folder / "plan.json")), "");
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok", "wrong_result")) << outcome.err;
  EXPECT_THAT(outcome[1].detail, HasSubstr("wrong on inputs of other sizes"));
}

TEST_F(Recorded, TheReferenceMustRepeatWhatItDidInTheProgram) {
  expect_values(std::vector<float>(kElements, 7));
  add_all({"good", "also_good"});
  const Outcome outcome = run_against_first();
  EXPECT_THAT(outcome.statuses(), ElementsAre("wrong_result", "not_run"));
  EXPECT_THAT(outcome.err, HasSubstr("does not give the outputs that it gave in the program"));
}

TEST_F(Recorded, ACandidateMayLayItsInputsOutInItsOwnWay) {
  add("good", 50 * kMicrosecond);
  // With padding in front, in place of the shared input; then as a further buffer, which is not of floats.
  for (const Buffer& own :
       {Buffer{"in", kF32, kElements + 64, Role::kIn, counting_from<float>(-64, "a.bin", kElements + 64)},
        Buffer{"packed", kU8, 4 * (kElements + 64), Role::kIn, FileInit{"a.bin"}}}) {
    Candidate& candidate = add("good");
    candidate.buffers = {own};
    candidate.launches[0].args[1] = BufferArg{own.name, 64 * sizeof(float)};
  }
  const Outcome outcome = run_against_first();
  ASSERT_THAT(outcome.statuses(), Each("ok")) << outcome[1].detail << outcome[2].detail;
  for (const std::size_t i : {1, 2}) EXPECT_THAT(outcome[i].audit.value().inputs, ElementsAre(InputSet::kPlanned));
}

TEST_F(Recorded, IntegersAreNeverVaried) {
  // Outputs of zeros call for the liveliest inputs, on which reversed indexes would trap.
  buffer("in").init = FillInit{};
  buffer("in").role = Role::kInout;
  expect_values(std::vector<float>(kElements));
  plan.buffers.push_back({"indexes", kI32, kElements, Role::kIn, counting_from<int>(0, "indexes.bin")});
  add_feature("gathers", {BufferArg{"out"}, BufferArg{"in"}, BufferArg{"indexes"}});
  const Outcome outcome = run_against_first();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome.err;
  EXPECT_THAT(outcome[0].audit.value().inputs, Contains(InputSet::kStirred));
}

TEST_F(Recorded, AnOutputOfAnotherLengthMustBePartialSums) {
  expect_sums();
  for (const std::uint32_t blocks : {4, 16, 1, 7}) add_sums(blocks);
  add_sums(8, kElements - 16);
  const Outcome outcome = run_against_first();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok", "ok", "ok", "ok", "wrong_result")) << outcome.err;
  for (const std::size_t i : {1, 2, 3}) EXPECT_THAT(outcome[i].cautions, ElementsAre(Caution::kPartialSums));
  EXPECT_THAT(outcome[1].audit.value().inputs, Contains(InputSet::kSloped));
  EXPECT_THAT(outcome[4].detail, HasSubstr("buffer 'out' has 8 elements, expected 4"));
}

TEST_F(Recorded, WhatTheUserStatedAllowsNoOtherLength) {
  plan.recorded = false;
  expect_sums();
  add_sums(4);
  add_sums(16);
  use_reference(plan.candidates.front());
  EXPECT_THAT(run().statuses(), ElementsAre("ok", "wrong_result"));
}

TEST_F(Recorded, AtomicsMayOrderTheOutputsOtherwiseThanInTheFile) {
  plan.buffers = {
      {"count", kU32, 1, Role::kScratch}, {"out", kU32, 100, Role::kOut}, {"squares", kU32, 100, Role::kScratch}};
  std::vector<std::uint32_t> descending(100);
  for (std::uint32_t i = 0; i < 100; ++i) descending[i] = 990 - 10 * i;
  expect_values(descending);
  for (const int step : {10, 9}) {
    add_feature("lists_multiples",
                {BufferArg{"count"}, BufferArg{"out"}, BufferArg{"squares"}, i32(100 * step), i32(step)})
        .launches[0]
        .fills = {{"count", 0}};
  }
  const Outcome outcome = run_against_first();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok", "wrong_result")) << outcome.err;
  EXPECT_THAT(outcome[0].cautions, ElementsAre(Caution::kAtomicOrder));
}

TEST_F(Recorded, RawBytesFitAnyParameterAndMayFillALargeBuffer) {
  constexpr std::int64_t kPointers = 131'072;
  Record places{std::string(8 * kPointers, '\0')};
  for (std::int64_t i = 0; i < kPointers; ++i)
    places.patches.push_back({static_cast<std::uint64_t>(8 * i), "in", 4 * (i % kElements)});
  plan.buffers.push_back({"places", kU64, kPointers, Role::kIn, places});
  add_feature("follows_pointers", {Record::of({.buffer = "out"}), Record::of({.buffer = "places"})});
  std::vector<Arg>& args = add("good").launches[0].args;
  args[2] = Record{std::string(bytes_of(std::array{kElements}))};
  const Outcome outcome = run_against_first();
  EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "ok")) << outcome.err;
}

}  // namespace
}  // namespace ptxtune::test
