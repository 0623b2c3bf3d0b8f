#include "small_spec.hpp"

namespace ptxtune::spec {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

TEST(SpecErrors, ShowTheLineWithACaretAndTheNearestKey) {
  EXPECT_THAT(SmallSpec("role = \"out\"", "roll = \"out\"").error(),
              EndsWith("s.toml:11:32: unknown key 'roll' in 'y'; did you mean 'role'?\n"
                       "  y = { type = \"f32\", len = \"n\", roll = \"out\" }\n"
                       "                                 ^"));
}

TEST(SpecErrors, NameThePlaceAndTheCause) {
  struct Case {
    const char* from;
    const char* to;
    const char* place;
    const char* cause;
  };
  for (const Case& fault : std::initializer_list<Case>{
           {"[buffers]", "[bufers]", "9:2", "did you mean 'buffers'"},
           {"n = 64", "n = 64 65", "5:8", "not valid TOML"},
           {"n = 64", "n = 0.5", "10:27", "may stand only in a float value"},
           {"n = 64", "n = 64\neps = [0.1, 0.2]", "6:8", "a float is not swept"},
           {"n = 64", "n = 64\neps = nan", "6:7", "takes a finite number"},
           {"n = 64", "n = { range = [1, 9] }", "5:5", "tuned"},
           {"n = 64", "n = { tuned = 64, range = 9 }", "5:27", "'range' takes [least, most]"},
           {"n = 64", "n = { tuned = 64, range = [9, 1] }", "5:31", "must be at least 9"},
           {"n = 64", "n = 64\nt = { tuned = \"f16\", range = [1, 9] }", "6:22", "only an integer has a 'range'"},
           {"n = 64", "n = 2024-01-01", "5:5", "no dates"},
           {"name = \"k\"", "name = “k”", "2:8", "straight quotes"},
           {"k.cu", "gone.cu", "3:10", "there is no file"},
           {"k.cu", "k.ptx", "3:1", "write ptx ="},
           {"name = \"k\"", "name = \"k\"\narch = \"hopper\"", "3:8", "sm_90"},
           {"[32, 16]", "[32, 32]", "7:10", "twice"},
           {"[32, 16]", "[]", "7:5", "at least one value"},
           {"[32, 16]", "[0.5]", "7:6", "no floats"},
           {"[32, 16]", "{ from = 1, to = 1000000000 }", "7:5", "limit"},
           {"A = [1, 2]", "n = [1, 2]", "8:1", "constant of [problem] too"},
           {"A = [1, 2]", "constraints = [\"B > 1\"]", "8:1", "belongs under [space]"},
           {"\"f32\"", "\"f23\"", "10:14", "unknown type"},
           {", init = \"random\"", "", "10:5", "needs an 'init'"},
           {"\"random\"", "\"x.npy\"", "10:52", "file ="},
           {"\"random\"", "{ file = \"x.npy\" }", "10:61", "x.npy"},
           {"\"random\"", "{ values = [1, 2] }", "10:63", "2 elements"},
           {"\"random\"", "{ random = [2, 1] }", "10:63", "greater high"},
           {"\"random\"", "{ value = \"B\" }", "10:62", "cannot use the dimension B"},
           {"len = \"n\"", "len = \"-n\"", "10:27", "negative"},
           {"\"n\", role = \"out\"", "\"n + B\", role = \"out\"", "11:1", "count = { y"},
           {"n / B", "n / C", "13:8", "'C'"},
           {"n / B", "n / (A - 2)", "13:8", "with A=2 B=32"},
           {"block = \"B\"\n", "", "12:1", "lacks 'block'"},
           {"block = \"B\"", "block = [1, 1, 1, 1]", "14:9", "one to three"},
           {"\"x\"]", "\"n\"]", "15:14", "{ i32 = \"n\" }"},
           {"\"x\"]", "4]", "15:14", "typed values"},
           {"\"x\"]", "{ u8 = 256 }]", "15:21", "256"},
           {"\"x\"]", "{ buffer = \"x\", offset = 65 }]", "15:39", "past the end"},
           {"", "[check]\nrtol = -1e-3", "17:8", "0 or more"},
           {"", "[check]\nexpected = { x = \"x.npy\" }", "17:14", "only outputs"},
           {"", "[check]\nreference = { C = 1 }", "17:15", "unknown key 'C'"},
           {"", "[measure]\nrepeats = 0", "17:11", "at least 1"},
           {"", "[measure]\ncache = \"cool\"", "17:9", "cold"},
           {"", "[space]\nstart = { A = 3, B = 32 }", "17:9", "not in the space"},
           {"", "[space]\nconstraints = [\"A > 0\", \"B > 99\"]", "17:25", "B > 99"},
           {"", "[workload]\nkind = \"ifds\"", "9:2", "brings its own"},
       }) {
    EXPECT_THAT(SmallSpec(fault.from, fault.to).error(),
                AllOf(HasSubstr(fmt::format("s.toml:{}: ", fault.place)), HasSubstr(fault.cause)));
  }
}

TEST(SpecErrors, RefuseDeepNesting) {
  std::string dotted;
  for (int i = 0; i < 100'000; ++i) dotted += "a.";
  EXPECT_THAT(SmallSpec("", dotted + "a = 1").error(), HasSubstr("nested deeper"));
  EXPECT_THAT(SmallSpec("", "a = " + std::string(100'000, '[')).error(), HasSubstr("depth"));
}

TEST(SpecErrors, NameABadSetting) {
  const auto error = [](const char* setting) {
    return test::input_error_of([&] { return SmallSpec().settled({setting}); });
  };
  EXPECT_THAT(error("n"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(error("n=big"), HasSubstr("takes an integer"));
  EXPECT_THAT(error("size=1"), HasSubstr("no constant or dimension 'size'"));
}

TEST(SpecErrors, AreAllThatDamageCanCause) {
  int refused = 0;
  for (std::size_t at = 0; at < kSmallSpec.size(); at += 3) {
    for (const char stray : std::string_view("[{\"=.\0", 6)) {
      try {
        parse_toml_spec(std::string(kSmallSpec).replace(at, 1, 1, stray), "s.toml");
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("s.toml:"));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 400);
}

}  // namespace
}  // namespace ptxtune::spec
