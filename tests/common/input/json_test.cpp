#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "input/json.hpp"
#include "input/json_object.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

std::string json_error(const std::string& text) {
  return input_error_of([&] { parse_json(text, "x.json"); });
}

TEST(JsonText, ErrorsHaveLineAndColumn) {
  EXPECT_THAT(json_error("{\n  \"a\": ?\n}"), HasSubstr("x.json:2:8: not valid JSON"));
  EXPECT_THAT(json_error("{\"a\": [1,"), HasSubstr("cut short"));
  EXPECT_THAT(json_error("[1e999]"), HasSubstr("overflow"));
  EXPECT_THAT(json_error(" \n"), HasSubstr("empty"));
}

TEST(JsonText, RepeatedKeysAreRefusedInObjectsOfAnySize) {
  EXPECT_THAT(json_error("{\"a\": 1,\n\"a\": 2}"), HasSubstr("x.json:2:3: the key 'a' appears twice"));
  std::string wide = "{";
  for (int i = 0; i < 100; ++i) wide += fmt::format("\"k{}\": 0,", i);
  EXPECT_THAT(json_error(wide + "\"k70\": 0}"), HasSubstr("'k70' appears twice"));
  EXPECT_EQ(parse_json(fmt::format("[{0}\"z\": 0}}, {0}\"z\": 0}}]", wide), "x.json")[1].size(), 101);
}

TEST(JsonText, NestingIsLimited) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(kMaxNesting), "x.json").is_array());
  EXPECT_THAT(json_error(nested(kMaxNesting + 1)), HasSubstr("limit of 64 levels"));
}

TEST(JsonText, FarTooManyValuesAreRefusedBeforeParsing) {
  EXPECT_EQ(json_error(std::string(kMaxJsonValues * 3 / 2, '{')), "x.json: more values than the limit of 25000000");
}

TEST(JsonText, CommentsAreSkipped) {
  EXPECT_EQ(parse_json("// note\n[1, /* two */ 2]", "x.json"), Json::array({1, 2}));
}

TEST(JsonText, ASinkTakesOnlyTheTopLevelList) {
  std::vector<std::string> seen;
  const Json rest = parse_json(R"({"a": {"list": [0]}, "list": [1, [2], 3], "z": [4]})", "x.json", "list",
                               [&](const Json& head, const Json& element) {
                                 seen.push_back(head.dump() + element.dump());
                                 return element != 3;
                               });
  EXPECT_THAT(seen,
              testing::ElementsAre(R"({"a":{"list":[0]}}1)", R"({"a":{"list":[0]}}[2])", R"({"a":{"list":[0]}}3)"));
  EXPECT_EQ(rest.dump(), R"({"a":{"list":[0]},"list":[3],"z":[4]})");
}

TEST(JsonText, TheWrittenFormIsStable) {
  const Json head = JsonObject().add("z", Json::array({1, 2.0, std::nan("")})).add("bad", "\xFF\"").take();
  const Json element = JsonObject().add("k", "v").take();
  const std::string expected = R"({
  "z": [1, 2.0, null],
  "bad": "�\"",
  "list": [
    {"k": "v"}
  ]
}
)";
  EXPECT_EQ(format_json(head, "list", 1, [&](std::size_t) { return Json(element); }), expected);
  EXPECT_EQ(format_json(parse_json(expected, "x.json")), expected);
}

TEST(JsonText, OnlyShortValuesAndListsOfNumbersShareALine) {
  const std::string expected = fmt::format(R"({{
  "samples": [{0}],
  "words": [
    "{0}"
  ],
  "brackets": {{"[": "{{", "]": "}},"}},
  "holder": {{
    "empty": []
  }},
  "list": []
}}
)",
                                           fmt::join(std::vector<int>(60, -1), ", "));
  Json document = parse_json(expected, "x.json");
  EXPECT_EQ(format_json(document), expected);
  document.erase("list");
  EXPECT_EQ(format_json(document, "list", 0, {}), expected);
}

TEST(JsonText, NumbersReadBackExactly) {
  test::expect_property([](std::int64_t whole, std::uint64_t bits) {
    const auto real = std::bit_cast<double>(bits * 0x9e3779b97f4a7c15);
    RC_PRE(std::isfinite(real));
    const Json numbers = Json::array({whole, bits, real});
    RC_ASSERT(parse_json(format_json(numbers), "x.json").dump() == numbers.dump());
  });
}

}  // namespace
}  // namespace ptxtune
