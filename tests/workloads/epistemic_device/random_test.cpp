#include <random>
#include <set>

#include "pipeline.hpp"
#include "workloads/epistemic/reader.hpp"
#include "workloads/epistemic/reference.hpp"

namespace ptxtune::epistemic {
namespace {

void negate(Json& literal) { literal["negated"] = !literal["negated"].get<bool>(); }

/// Problems whose cells come from a few values of each type, so that keys match often but not always.
class RandomProblems {
 public:
  explicit RandomProblems(std::uint32_t seed) : random_(seed) {}

  /// Two heads, the second with a projection, and a constraint. The gates hold and the constraint does not.
  Json relational(std::uint32_t literals, std::uint32_t models, std::uint32_t rows) {
    Json problem{{"schema", "ptxtune.epistemic.v1"}, {"reductions", 3}, {"models", models}, {"max_worlds", 3}};
    const std::vector<std::size_t> all_types{0, 1, 2, 3, 4, 5, 6, 7};
    problem["relations"] = {{"first", relation(all_types, rows)}, {"second", relation(all_types, rows + 70)}};
    problem["heads"] = {{{"relation", "first"}, {"reductions", {0, 2}}},
                        {{"relation", "second"}, {"reductions", {1}}, {"projection", {"c6", "c1", "c4"}}}};
    for (std::uint32_t l = 0; l < literals; ++l) add_literal(problem, l, l < 3, rows);
    negate(problem["literals"].back());
    problem["constraints"] = {{literals - 1, literals - 2}};
    return problem;
  }

  Json relation(const std::vector<std::size_t>& types, std::size_t rows) {
    Json result{{"columns", Json::array()}, {"rows", Json::array_t(rows, Json::array())}};
    for (const std::size_t type : types) {
      result["columns"].push_back(
          {{"name", fmt::format("c{}", result["columns"].size())}, {"type", kCellTypeNames[type]}});
      for (Json& row : result["rows"]) row.push_back(value(type));
    }
    return result;
  }

  std::string bytes(std::size_t count, std::string_view alphabet) {
    std::string result(count, 0);
    for (char& byte : result) byte = alphabet[below(alphabet.size())];
    return result;
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  /// Values of a type differ in one half of their bits only, or only as bits.
  const char* value(std::size_t type) {
    static constexpr std::array<std::array<const char*, 3>, 8> kValues{{{"0", "7", "4294967295"},
                                                                        {"1", "4294967297", "2"},
                                                                        {"-1", "1", "-2147483648"},
                                                                        {"-1", "4294967295", "0"},
                                                                        {"0.0", "-0.0", "nan"},
                                                                        {"0.0", "-0.0", "nan"},
                                                                        {"true", "false", "1"},
                                                                        {"ann", "bob", "7"}}};
    return kValues[type][below(3)];
  }

  void add_literal(Json& problem, std::uint32_t l, bool bound, std::uint32_t rows) {
    std::vector<std::size_t> types(bound ? 7 : l % 4);
    Json keys = Json::array();
    for (std::size_t& type : types) {
      type = below(8);
      const std::size_t mode = keys.size() % 3;
      keys.push_back(mode == 2            ? Json("_")
                     : mode == 0 && bound ? Json{{"bound", fmt::format("c{}", type)}}
                                          : Json{{"ground", value(type)}});
    }
    const std::string source = fmt::format("source{}", l);
    const bool empty = !bound && below(3) == 0;
    problem["relations"][source] = relation(types, empty ? 0 : bound ? std::min(rows, 100U) * (5 - 2 * l) : 40);
    problem["literals"].push_back({{"operator", below(2) == 0 ? "know" : "possible"},
                                   {"negated", bound ? l == 2 : empty},
                                   {"reduction", l % 3},
                                   {"source", source},
                                   {"keys", keys}});
  }

  std::mt19937 random_;
};

class EpistemicDeviceRandom : public EpistemicDevice {
 protected:
  Json trace_of(const Json& problem) {
    return tune_all_ok(spec("SOURCE = ['hash', 'scan']\nBLOCK = [64]"), write_problem(problem))[0]["trace"];
  }
};

TEST_F(EpistemicDeviceRandom, RelationsOfEveryType) {
  for (std::uint32_t seed = 0; seed < 2; ++seed) {
    const std::uint32_t rows = test::on_real_gpu() ? 3000 : 200;
    const Json kept = trace_of(RandomProblems(seed).relational(7, 4, rows))["rows"];
    EXPECT_THAT(kept["first"].get<std::uint32_t>(), testing::AllOf(testing::Gt(0), testing::Lt(rows)));
    EXPECT_THAT(kept["second"].get<std::uint32_t>(), testing::AllOf(testing::Gt(0), testing::Le(18)));
  }
}

TEST_F(EpistemicDeviceRandom, AFailedGateEmptiesItsHeadAndThoseAfter) {
  Json problem = RandomProblems(2).relational(7, 4, 90);
  negate(problem["literals"][4]);
  const Json trace = trace_of(problem);
  EXPECT_GT(trace["rows"]["first"], 0);
  EXPECT_EQ(trace["rows"]["second"], 0);
  EXPECT_EQ(trace["accepted"], 0);
  std::swap(problem["heads"][0], problem["heads"][1]);
  EXPECT_THAT(trace_of(problem)["rows"], testing::Each(0));
}

TEST_F(EpistemicDeviceRandom, AnEmptyOutput) {
  EXPECT_EQ(trace_of(RandomProblems(3).relational(7, 4, 0))["accepted"], 0);
}

TEST_F(EpistemicDeviceRandom, OutputsWithNoColumnsAndWithForty) {
  Json problem = example_json();
  problem["relations"]["wide"] = RandomProblems(4).relation(std::vector<std::size_t>(40, 0), 50);
  problem["relations"]["edge"] = {{"columns", problem["relations"]["edge"]["columns"]}, {"rows", {{7, 1}}}};
  problem["heads"][0]["relation"] = "wide";
  problem["literals"][0]["keys"][0]["bound"] = "c39";
  EXPECT_GT(trace_of(problem)["rows"]["out"], 1);
  problem["heads"][0]["projection"] = Json::array();
  EXPECT_EQ(trace_of(problem)["rows"]["out"], 1);
}

TEST_F(EpistemicDevice, CorruptAndArbitraryBytesReachEveryRejection) {
  RandomProblems random(1);
  Json problem = random.relational(9, 1, 90);
  const Problem clean = read_problem(write_problem(problem));
  const Reference stages(clean, 2);
  std::string assumptions(bytes_of(stages.assumptions));
  std::string world_views(bytes_of(stages.world_views));
  std::string membership = random.bytes(512 * 27, std::string_view("\0\1\2\3\x83\xFE", 6));
  for (std::size_t c = 0; c < 512; ++c) {
    if (c % 5 == 1) assumptions[c * 9 + random.below(9)] = random.bytes(1, "\2\x80\xFF")[0];
    if (c % 5 == 2) world_views[c * 3 + random.below(3)] ^= static_cast<char>(1U << random.below(8));
    // Evidence that agrees with the guess, so that some candidates get as far as the constraint.
    for (std::size_t l = 0; l < 9 && c % 5 >= 2; ++l) {
      membership[c * 27 + l % 3 * 9 + l] = ((c >> l & 1U) != 0) != clean.literals[l].negated ? 3 : 2;
    }
  }
  problem["assumptions"] = dir.write("assumptions.bin", assumptions);
  problem["world_views"] = dir.write("world_views.bin", world_views);
  problem["membership"] = dir.write("membership.bin", membership);
  tune_all_ok(spec("FUSE = ['all', 'none']"), write_problem(problem));
  const std::vector<std::uint32_t> reasons = saved("rejection_reasons");
  EXPECT_EQ(std::set(reasons.begin(), reasons.end()), (std::set<std::uint32_t>{0, 3, 5, 6}));

  problem.erase("membership");
  problem.erase("world_views");
  tune_all_ok(spec("FUSE = ['around_membership']"), write_problem(problem));
  EXPECT_THAT(saved("rejection_reasons"), testing::Contains(3));
}

TEST_F(EpistemicDevice, EveryVectorWidthFindsTheDecidingSlot) {
  // Literal counts that do and do not divide a vector, and slot counts that do and do not fill the last round.
  std::vector<std::pair<int, int>> shapes{{1, 48}, {6, 56}};
  if (test::on_real_gpu()) shapes.insert(shapes.end(), {{12, 1000}, {17, 48}});
  for (const auto& [literals, models] : shapes) {
    tune_all_ok(spec(test::on_real_gpu() ? "VECTOR = [1, 2, 4, 8, 16]\nLANES = [1, 32]\nITEMS = [2]"
                                         : "VECTOR = [2, 16]\nLANES = [4]\nITEMS = [2]\nBLOCK = [64]",
                     fmt::format("random_membership = 1\nliterals = {}\nmodels = {}", literals, models)));
  }
}

TEST_F(EpistemicDevice, GeneratedRelationsUpToValidation) {
  tune_all_ok(spec(
      "FUSE = ['all', 'around_membership']\nVECTOR = [8]",
      fmt::format("last_stage = 5\nliterals = {}\nmodels = 8\nrows = 300\nbound = 2", test::on_real_gpu() ? 19 : 5)));
}

}  // namespace
}  // namespace ptxtune::epistemic
