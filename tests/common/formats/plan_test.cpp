#include <cmath>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "samples.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"
#include "support/schemas.hpp"

namespace ptxtune {
namespace {

using enum ElementType;
using testing::ElementsAre;

TEST(PlanSample, OpensWholeAndIsWrittenBackByteForByte) {
  const std::string text = read_file(test::sample_plan_dir() / "plan.json");
  const Plan plan = read_plan(test::sample_plan_dir());
  EXPECT_EQ(format_plan(plan), text);
  EXPECT_EQ(format_json(as_json(plan)), text);
  EXPECT_TRUE(plan_from_json(as_json(plan), "json") == plan);
  EXPECT_EQ(test::plan_violations(text), "");

  EXPECT_EQ(plan.measure, (MeasureSettings{2, 20, Stopping::kFixed, CacheMode::kCold, 2.5, 1}));
  const Launch& step = plan.candidates.at(1).launches.at(1);
  EXPECT_EQ(step.block, (Dim3{32, 2, 1}));
  EXPECT_TRUE(step.args.at(1) == Arg(ScalarArg{kU64, UINT64_MAX}));
  EXPECT_THAT(std::get<Record>(step.args[0]).patches, ElementsAre(Patch{0, "x", 4}, Patch{8, "", "n", kU32}));
}

TEST(PlanSample, SortedKeysReadTheSame) {
  const std::string text = read_file(test::sample_plan_dir() / "plan.json");
  EXPECT_TRUE(parse_plan(nlohmann::json::parse(text).dump(), "sorted") == parse_plan(text, "plan"));
}

TEST(PlanSchema, RefusesWhatBreaksTheContract) {
  for (const char* patch :
       {R"([{"op": "remove", "path": "/candidates/0/gate"}])", R"([{"op": "remove", "path": "/candidates/0/grid/2"}])",
        R"([{"op": "add", "path": "/candidates/0/args/0/kind", "value": "pointer"}])",
        R"([{"op": "add", "path": "/buffers/2/init/seed", "value": 1}])"}) {
    EXPECT_NE(test::plan_violations(read_json(test::sample_plan_dir() / "plan.json").patch(Json::parse(patch)).dump()),
              "")
        << patch;
  }
}

TEST(PlanByHand, WhatIsLeftOutGetsItsDefault) {
  const Plan plan = read_plan(test::sample_plan_dir() / "by-hand.json");
  const Candidate& candidate = plan.candidates.at(1);
  EXPECT_EQ(candidate.id, config_id("double_it", {{"BLOCK", 32}}));
  EXPECT_EQ(candidate.gate, (Gate{GateVerdict::kCaveat, "not analysed"}));
  EXPECT_EQ(candidate.warmup, 5);
  EXPECT_EQ(candidate.repeats, 20);
  EXPECT_EQ(candidate.launches[0].entry, "scale");
  EXPECT_EQ(candidate.launches[0].block, (Dim3{32, 1, 1}));
  EXPECT_EQ(std::get<ValuesCheck>(plan.checks.at(0)).tolerance, default_tolerance(kF32));
  EXPECT_EQ(test::plan_violations(format_plan(plan)), "");
}

TEST(PlanByHand, OutputsAreCheckedUnlessTheListIsEmpty) {
  const auto plan_with = [](std::string_view more) {
    return parse_plan(fmt::format(R"({{"schema": "ptxtune.plan.v1", {}
        "buffers": [{{"name": "x", "type": "f32", "len": 8, "role": "in", "init": "iota"}},
                    {{"name": "y", "type": "f32", "len": 8, "role": "out"}}],
        "candidates": [{{"config": "A=1", "ptx": "ptx/copy.ptx", "grid": 1, "block": 8}}]}})",
                                  more),
                      "plan");
  };
  const Plan plan = plan_with("");
  EXPECT_EQ(plan.kernel, "copy");
  EXPECT_TRUE(plan.checks == std::vector<Check>{(ValuesCheck{.buffer = "y", .tolerance = default_tolerance(kF32)})});
  EXPECT_TRUE(plan.reference == (Reference{Reference::Kind::kFirst, plan.candidates.at(0)}));
  EXPECT_TRUE(parse_plan(format_plan(plan_with(R"("checks": [],)")), "again").checks.empty());
}

TEST(PlanByHand, SettingsMayFollowTheCandidates) {
  const Plan plan = parse_plan(R"({"schema": "ptxtune.plan.v1",
      "candidates": [{"config": "A=1 B=true C=x", "ptx": "k.ptx", "grid": [4.0], "block": 1, "_note": "mine",
                      "gate": {"verdict": "refused"}, "steps": [{"grid": 1, "block": 1}]}],
      "kernel": "k", "measure": {"warmup": 0}, "reference": "A=1 B=true C=x"})",
                               "plan");
  const Candidate& candidate = plan.candidates.at(0);
  EXPECT_EQ(candidate.dims, (Config{{"A", 1}, {"B", true}, {"C", "x"}}));
  EXPECT_EQ(candidate.id, config_id("k", candidate.dims));
  EXPECT_EQ(candidate.warmup, 0);
  EXPECT_TRUE(candidate.unsafe_candidate);
  EXPECT_EQ(candidate.launches.at(1).ptx, "k.ptx");
  EXPECT_EQ(candidate.launches[1].entry, "k");
  EXPECT_TRUE(plan.reference == Reference{.candidate = candidate});
}

TEST(LaunchboundPlan, KeepsItsIdsInputsAndCounts) {
  const Plan plan = read_plan(test::sample_plan_dir() / "launchbound.json");
  EXPECT_EQ(plan.arch, "sm_86");
  EXPECT_EQ(plan.measure.stopping, Stopping::kFixed);
  EXPECT_TRUE(plan.checks.empty());
  EXPECT_THAT(plan.buffers, ElementsAre(Buffer{"arg0", kF32, 4, Role::kIn, XorshiftInit{0x9e3779b97f4a7c15}},
                                        Buffer{"arg2", kU32, 3, Role::kIn, XorshiftInit{0x2545f4914f6cdd1d, 10}}));
  const Candidate& first = plan.candidates.at(0);
  EXPECT_EQ(first.id, "c1-00000000000000aa");
  EXPECT_EQ(config_text(first.dims), "block_x=32 tile=007");
  EXPECT_EQ(first.repeats, 9);
  EXPECT_THAT(first.buffers, ElementsAre(Buffer{"arg3", kF32, 4, Role::kOut, FillInit{0}}));
  EXPECT_TRUE(first.launches[0].args ==
              (std::vector<Arg>{BufferArg{"arg0"}, ScalarArg{kU64, 4}, BufferArg{"arg2"}, BufferArg{"arg3"},
                                ScalarArg{kU32, 7}, ScalarArg{kU64, UINT64_MAX}}));
  EXPECT_TRUE(plan.candidates.at(1).unsafe_candidate);
}

TEST(PlanJson, EveryBitPatternOfEveryScalarReadsBack) {
  test::expect_property([](std::uint64_t seed, const std::string& bytes) {
    Launch launch{.ptx = "k.ptx", .entry = "k", .args = {Record{bytes}}};
    for (const ElementType type : {kU8, kU16, kU32, kU64, kI8, kI16, kI32, kI64, kF16, kBF16, kF32, kF64}) {
      const std::size_t unused = 64 - 8 * size_of(type);
      for (const Bits bits : {seed * 0x9e3779b97f4a7c15, ~Bits{0}, Bits{1} << 63U})
        launch.args.emplace_back(ScalarArg{type, bits >> unused});
      if (!is_float(type)) continue;
      for (const double value : {-HUGE_VAL, std::nan(""), 0.1})
        launch.args.emplace_back(ScalarArg{type, to_bits(type, value)});
    }
    const Plan plan{.kernel = "k", .candidates = {{.id = "a", .launches = {launch}}}};
    RC_ASSERT(parse_plan(format_plan(plan), "plan") == plan);
  });
}

}  // namespace
}  // namespace ptxtune
