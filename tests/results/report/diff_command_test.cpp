#include <algorithm>

#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Json diff_json(const std::string& before, const std::string& after, int exit_code) {
  const Captured result = run_ptxtune({"diff", before, after, "--format", "json"});
  EXPECT_EQ(result.status.code, exit_code) << result.err;
  return parse_json(result.out, "the diff");
}

TEST(DiffCommand, ComparesTenVerdictsWithThreeOfThemShuffled) {
  const Verdicts ten = run_of_times({1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  Verdicts three = ten;  // Cut down by hand: `best` still names a candidate that is gone.
  three.candidates = {ten.candidates[7], ten.candidates[2], ten.candidates[4]};
  const TempDir folder;
  const std::string all = save(folder, "ten.json", ten);
  const std::string some = save(folder, "three.json", three);
  const Json diff = diff_json(all, some, 0);
  EXPECT_EQ(diff["counts"]["same"], 3);
  EXPECT_EQ(diff["only_old"].size(), 7);
  EXPECT_EQ(diff_json(some, all, 0)["only_new"].size(), 7);
  EXPECT_THAT(run_ptxtune({"diff", all, some}).out, HasSubstr(ten.candidates[9].id));
  EXPECT_EQ(run_ptxtune({"diff", some, save(folder, "disjoint.json", run_of_times({1, 2}))}).status.code, 2);
}

TEST(DiffCommand, ComparesOrdinalsFreelyAndModelsOnlyOnRequest) {
  const TempDir folder;
  Verdicts run = run_of_times({1});
  const std::string first = save(folder, "first.json", run);
  run.device.ordinal = 1;
  run.device.uuid = "GPU-2";
  EXPECT_EQ(run_ptxtune({"diff", first, save(folder, "second.json", run)}).status.code, 0);
  run.device.name = "A100";
  const std::string other = save(folder, "other.json", run);
  const Captured refused = run_ptxtune({"diff", first, other});
  EXPECT_EQ(refused.status.code, 2);
  EXPECT_THAT(refused.err, HasSubstr("(H100 against A100); pass --across-devices"));
  const Captured allowed = run_ptxtune({"diff", first, other, "--across-devices"});
  EXPECT_EQ(allowed.status.code, 0);
  EXPECT_THAT(allowed.out, HasSubstr("The GPU models differ"));
}

TEST(DiffCommand, ExitsOneOnARegressionBeyondTheThreshold) {
  const TempDir folder;
  const std::string before = save(folder, "old.json", run_of_times({1, 2}));
  const std::string after = save(folder, "new.json", run_of_times({1.1, 2}));
  const Captured result = run_ptxtune({"diff", before, after});
  EXPECT_EQ(result.status.code, 1);
  EXPECT_THAT(result.out, HasSubstr("Regression: best time +10.0%, 1 candidate slower."));
  EXPECT_NEAR(diff_json(before, after, 1)["best"]["ratio"].get<double>(), 1.1, 1e-9);
  EXPECT_EQ(diff_json(after, before, 0)["best"]["change"], "faster");
  EXPECT_EQ(run_ptxtune({"diff", before, after, "--threshold", "12.5%"}).status.code, 0);
  for (const char* bad : {"-1", "nan", "3,5", "x"}) {
    EXPECT_EQ(run_ptxtune({"diff", before, after, "--threshold", bad}).status.code, 2) << bad;
  }
}

TEST(DiffCommand, KeepsTextAsTextInMarkdown) {
  const TempDir folder;
  Verdicts after = hostile_run();
  after.candidates[1] = failed(after.candidates[1].dims, Status::kFault, kHostile);
  const Captured result = run_ptxtune(
      {"diff", save(folder, "old.json", hostile_run()), save(folder, "new.json", after), "--format", "markdown"});
  EXPECT_THAT(result.out, HasSubstr("| **newly failing** |"));
  EXPECT_THAT(result.out, Not(HasSubstr("<img")));
}

TEST(DiffCommand, PairsTheResultsInTwoFoldersByName) {
  const TempDir folder;
  for (const char* name : {"old/a.json", "new/a.json", "old/deep/b.json", "old/gone.json"}) {
    save(folder, name, run_of_times({1}));
  }
  save(folder, "new/deep/b.json", run_of_times({2}));
  folder.write("old/settings.json", "{}");
  folder.write("new/settings.json", "not JSON");
  const Json diff = diff_json(folder / "old", folder / "new", 1);
  ASSERT_EQ(diff["files"].size(), 2);
  EXPECT_EQ(diff["files"][0]["exit_code"], 0);
  EXPECT_EQ(diff["files"][1]["name"], "deep/b.json");
  EXPECT_EQ(diff["only_old"], Json::array({"gone.json"}));

  folder.write("new/a.json", "{\"sch");
  const Captured broken = run_ptxtune({"diff", folder / "old", folder / "new"});
  EXPECT_EQ(broken.status.code, 2);
  EXPECT_THAT(broken.err, HasSubstr("a.json"));
  EXPECT_THAT(broken.out, HasSubstr("Regression"));
  EXPECT_EQ(run_ptxtune({"diff", folder / "old/deep", folder / "new"}).status.code, 2);
}

TEST(DiffCommand, FailsWhenTheNewFolderLacksAResult) {
  const TempDir folder;
  for (const char* name : {"old/a.json", "old/b.json", "new/a.json"}) save(folder, name, run_of_times({1}));
  EXPECT_EQ(diff_json(folder / "old", folder / "new", 1)["regression"], true);
  diff_json(folder / "new", folder / "old", 0);
  std::filesystem::remove(folder / "new/a.json");
  EXPECT_EQ(diff_json(folder / "old", folder / "new", 1)["only_old"].size(), 2);
}

class PlanDiff : public testing::Test {
 protected:
  PlanDiff() {
    for (const std::string side : {"old/", "new/"}) {
      folder.write(side + "k.ptx", "// a kernel");
      folder.write(side + "x.bin", "abcd");
    }
    plan.buffers = {{"x", ElementType::kU8, std::int64_t{4}, Role::kIn, FileInit{"x.bin"}},
                    {"y", ElementType::kU8, std::int64_t{4}, Role::kOut}};
    for (std::int64_t value = 1; value <= 3; ++value) {
      const Launch launch{.ptx = "k.ptx", .entry = "scale", .args = {BufferArg{"x"}, BufferArg{"y"}}};
      plan.candidates.push_back({.id = config_id("scale", tile(value)), .dims = tile(value), .launches = {launch}});
    }
    write_file(folder / "old/plan.json", format_plan(plan));
  }

  Json diff(int exit_code) {
    folder.write("new/plan.json", nlohmann::json::parse(as_json(plan).dump()).dump());  // One line, keys sorted.
    return diff_json(folder / "old/plan.json", folder / "new", exit_code);
  }

  TempDir folder;
  Plan plan{.kernel = "scale", .arch = "sm_90"};
};

TEST_F(PlanDiff, IgnoresOrderFormattingAndFileNames) {
  std::reverse(plan.candidates.begin(), plan.candidates.end());
  std::reverse(plan.buffers.begin(), plan.buffers.end());
  folder.write("new/moved.ptx", "// a kernel");
  plan.candidates[0].launches[0].ptx = "moved.ptx";
  EXPECT_EQ(diff(0)["unchanged"], 3);
  EXPECT_THAT(run_ptxtune({"diff", folder / "old", folder / "new"}).out, HasSubstr("The plans are equal"));
}

TEST_F(PlanDiff, SeesChangedPtxAndDataUnderTheSameNames) {
  folder.write("new/k.ptx", "// a Kernel");
  folder.write("new/x.bin", "abcD");
  const Json result = diff(1);
  ASSERT_EQ(result["changed"].size(), 3);
  EXPECT_EQ(result["changed"][0]["fields"][0]["field"], "ptx");
  ASSERT_EQ(result["fields"].size(), 1);
  EXPECT_THAT(result["fields"][0]["field"].get<std::string>(), testing::StartsWith("buffers[x].init"));
}

TEST_F(PlanDiff, ListsWhatWasAddedRemovedAndChangedFieldByField) {
  Launch& launch = plan.candidates[0].launches[0];
  launch.grid = {8, 1, 1};
  std::swap(launch.args[0], launch.args[1]);
  plan.excluded = {{plan.candidates[1].id, tile(2), Exclusion::kRefused, "barrier"}};
  plan.candidates[2].id = config_id("scale", tile(4));
  plan.candidates[2].dims = tile(4);
  plan.candidates.erase(plan.candidates.begin() + 1);
  plan.measure.cache = CacheMode::kCold;
  const Json result = diff(1);
  EXPECT_EQ(result["added"][0]["config"], "TILE=4");
  EXPECT_EQ(result["removed"][0]["config"], "TILE=3");
  EXPECT_EQ(result["changed"][0]["fields"], Json::parse(R"([{"field": "args[0].name", "old": "x", "new": "y"},
    {"field": "args[1].name", "old": "y", "new": "x"}, {"field": "grid", "old": [1, 1, 1], "new": [8, 1, 1]}])"));
  EXPECT_EQ(result["changed"][1]["fields"],
            Json::parse(R"([{"field": "status", "old": "candidate", "new": "refused"}])"));
  EXPECT_EQ(result["fields"], Json::parse(R"([{"field": "measure.cache", "old": "warm", "new": "cold"}])"));
  EXPECT_THAT(run_ptxtune({"diff", folder / "old", folder / "new"}).out, HasSubstr("1 added, 1 removed, 2 changed"));
}

TEST_F(PlanDiff, RefusesAPlanAgainstVerdicts) {
  const Captured result = run_ptxtune({"diff", folder / "old/plan.json", save(folder, "v.json", run_of_times({1}))});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.err, HasSubstr("two plans or two results files"));
}

}  // namespace
}  // namespace ptxtune::test
