#include "space/space.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "support/programs.hpp"

namespace ptxtune::space {
namespace {

using test::input_error_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Dimension counting(const std::string& name, std::int64_t first, std::int64_t last) {
  Dimension dimension{name, {}};
  for (std::int64_t value = first; value <= last; ++value) dimension.values.emplace_back(value);
  return dimension;
}

Space space_of(std::vector<Dimension> dimensions, const std::vector<std::string>& constraints) {
  Definition definition{.dimensions = std::move(dimensions), .constants = {{"n", 6}}, .origin = "a.toml"};
  for (const std::string& text : constraints)
    definition.constraints.push_back(
        {expr::Expression(text), fmt::format("a.toml:{}", definition.constraints.size() + 1)});
  return Space(std::move(definition));
}

/// A to L, each from 1 to 10.
Space trillion(const std::vector<std::string>& constraints) {
  std::vector<Dimension> dimensions;
  for (char name = 'A'; name <= 'L'; ++name) dimensions.push_back(counting({name}, 1, 10));
  return space_of(dimensions, constraints);
}

std::vector<std::string> texts_of(const Space& space) {
  std::vector<std::string> texts;
  for (const Config& config : space.configs()) texts.push_back(config_text(config));
  std::vector<std::string> quick;
  space.for_each_text([&](std::string_view text) { quick.emplace_back(text); });
  EXPECT_EQ(quick, texts);
  return texts;
}

TEST(Space, ListsInDeclaredOrder) {
  const Space space = space_of({{"Z", {std::string("b"), std::string("a")}}, {"F", {true, false}}, counting("A", 2, 3)},
                               {"Z == 'a' or F", "A * 2 == n or not F"});
  EXPECT_THAT(texts_of(space), ElementsAre("A=3 F=true Z=b", "A=3 F=true Z=a", "A=2 F=false Z=a", "A=3 F=false Z=a"));
  EXPECT_EQ(space.product(), 8);
}

TEST(Space, WithoutDimensionsHasOnePoint) {
  const Space space = space_of({}, {"n > 0"});
  EXPECT_THAT(texts_of(space), ElementsAre(""));
  EXPECT_EQ(space.next(space.first()), std::nullopt);
}

TEST(Space, AnEmptyOneNamesTheConstraintThatEmptiedIt) {
  EXPECT_THAT(
      input_error_of([] {
        space_of({counting("A", 1, 9)}, {"A > 2", "A < 5", "A > 6", "A != 1"});
      }),
      AllOf(HasSubstr("a.toml:3: the space is empty"), HasSubstr("'A > 6'"), HasSubstr("constraints before it")));
  EXPECT_THAT(input_error_of([] {
                trillion({"A + B + C + D + E + F < 40", "K * L == 97", "A > 1"});
              }),
              AllOf(HasSubstr("'K * L == 97'"), Not(HasSubstr("before it"))));
  EXPECT_THAT(input_error_of([] { trillion({"2 * (A + B + C + D + E + F + G + H + I + J + K + L) == 131"}); }),
              HasSubstr("the space is empty"));
  EXPECT_THAT(input_error_of([] { space_of({}, {"n < 0"}); }), HasSubstr("'n < 0'"));
}

TEST(Space, RefusesBadDefinitions) {
  EXPECT_THAT(input_error_of([] { space_of({counting("TILE", 1, 2)}, {"TILES > 1"}); }),
              AllOf(HasSubstr("a.toml:1: unknown name 'TILES'"), HasSubstr("'TILE'?")));
  EXPECT_THAT(input_error_of([] { space_of({counting("n", 1, 2)}, {}); }), HasSubstr("'n' names"));
  EXPECT_THAT(input_error_of([] { space_of({{"A", {true, true}}}, {}); }), HasSubstr("lists true twice"));
  EXPECT_THAT(input_error_of([] { space_of({{"A", {}}}, {}); }), HasSubstr("'A' has no values"));
  EXPECT_THAT(input_error_of([] { space_of(std::vector(kMaxDimensions + 1, counting("A", 1, 1)), {}); }),
              HasSubstr("the limit is 256"));
}

TEST(Space, AFaultIsAnErrorUnlessAnotherConstraintRejectsThePoint) {
  EXPECT_THAT(input_error_of([] { texts_of(space_of({counting("A", -1, 1)}, {"n % A == 0"})); }),
              AllOf(HasSubstr("a.toml:1: division by zero"), HasSubstr("with A=0")));
  EXPECT_THAT(texts_of(space_of({counting("A", -1, 1)}, {"n % A == 0", "A != 0"})), ElementsAre("A=-1", "A=1"));
}

TEST(Space, SaysWhyAConfigurationIsNotInIt) {
  const Space space = space_of({counting("A", 1, 3)}, {"A != 2"});
  const auto objection = [&](const Config& config) { return space.objection(config).value_or("legal"); };
  EXPECT_EQ(objection({{"A", std::int64_t{3}}}), "legal");
  EXPECT_THAT(objection({{"A", std::int64_t{2}}}), HasSubstr("'A != 2'"));
  EXPECT_THAT(objection({{"A", std::int64_t{4}}}), HasSubstr("not one of the values"));
  EXPECT_THAT(objection({}), HasSubstr("no value for A"));
  EXPECT_THAT(objection({{"A", std::int64_t{1}}, {"B", true}}), HasSubstr("B is not a dimension"));
}

TEST(Space, PinsADimension) {
  std::vector<Dimension> dimensions{counting("A", 1, 3), {"F", {false, true}}, {"M", {std::string("1")}}};
  EXPECT_TRUE(pin(dimensions, "A", "64") && pin(dimensions, "F", "1") && pin(dimensions, "M", "2"));
  EXPECT_FALSE(pin(dimensions, "B", "1"));
  EXPECT_THAT(dimensions,
              ElementsAre(counting("A", 64, 64), Dimension{"F", {true}}, Dimension{"M", {std::string("2")}}));
  EXPECT_THAT(input_error_of([&] { pin(dimensions, "A", "wide"); }), HasSubstr("--set A=wide"));
}

TEST(Space, CountsATrillionPointsButRefusesToListThem) {
  EXPECT_EQ(trillion({}).count(), 1'000'000'000'000U);
  EXPECT_EQ(trillion({"A < L"}).count(), 450'000'000'000U);
  // Three spare units among twelve dimensions and a slack: 15 choose 3.
  EXPECT_EQ(trillion({"A + B + C + D + E + F + G + H + I + J + K + L <= 15"}).count(), 455U);
  EXPECT_THAT(input_error_of([] { (void)trillion({"A < L"}).configs(); }), HasSubstr("too large to list"));
  EXPECT_EQ(trillion({}).list(1000), std::nullopt);
}

TEST(Space, SamplesTightlyConstrainedHugeSpaces) {
  for (const char* constraint :
       {"A * B * C * D * E * F * G * H * I * J * K * L == 5040", "A + B + C + D + E + F + G + H + I + J + K + L <= 20",
        "A == L and B == K and C == J and D == I and E == H and F == G"}) {
    const Space space = trillion({constraint});
    Rng rng(1);
    std::set<Point> points;
    for (int i = 0; i < 50; ++i) {
      const Point point = space.sample(rng);
      EXPECT_EQ(expr::evaluate(constraint, {}, space.config(point)), 1);
      points.insert(point);
    }
    EXPECT_GE(points.size(), 45U) << constraint;
  }
}

TEST(Space, FindsNeighboursAndRepairs) {
  const Space space = space_of({counting("A", 0, 3), counting("B", 0, 3), counting("C", 0, 2)}, {"A == B"});
  EXPECT_THAT(space.neighbours({1, 1, 0}), ElementsAre(Point{1, 1, 1}, Point{1, 1, 2}));
  Rng rng(1);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(space.repair({3, 1, 2}, 0, rng), (Point{3, 3, 2}));
}

}  // namespace
}  // namespace ptxtune::space
