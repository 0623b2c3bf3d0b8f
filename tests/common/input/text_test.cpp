#include "base/text.hpp"

#include "base/files.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

using namespace std::string_literals;

std::string decoded(std::string bytes) { return decode_text(std::move(bytes), "in.txt", 1000); }

std::string gzipped(const std::string& text) {
  const test::TempDir folder;
  return run_captured({.argv = {"gzip", "-c", folder.write("text", text)}}).out;
}

TEST(Text, EveryEncodingGivesTheSameText) {
  for (const std::string& bytes : {"é\n€\n"s, "\xEF\xBB\xBFé\r\n€\r\n"s, "é\r€\r"s, "\xE9\n\x80\n"s, "é\n€\n\x1A"s,
                                   "\xFF\xFE\xE9\0\n\0\xAC\x20\n\0"s, "\xFE\xFF\0\xE9\0\n\x20\xAC\0\n"s,
                                   "\xE9\0\n\0\xAC\x20\n\0"s, gzipped("é\r\n€\r\n"), gzipped("é\n") + gzipped("€\n")}) {
    EXPECT_EQ(decoded(bytes), "é\n€\n") << testing::PrintToString(bytes);
  }
  EXPECT_EQ(decoded("\xFF\xFE\x3D\xD8\x00\xDE"s), "😀");
}

TEST(Text, BytesThatWindows1252LacksAndMixedEncodingsStillRead) {
  EXPECT_EQ(decoded("a\x81\xE9\x9D"), "aé");
  EXPECT_EQ(decoded("\x81"), "");
  EXPECT_EQ(decoded("\xEF\xBB\xBF\xE9 é"), "é Ã©");
  std::string many;
  for (int i = 0; i < 100'000; ++i) many += "\x81\xE9";
  EXPECT_EQ(decode_text(many, "in", kMaxSpecBytes).size(), 200'000);
}

TEST(Text, CodeKeepsItsBytesUnlessACompilerCouldNotReadThem) {
  const test::TempDir folder;
  const auto code = [&](const std::string& bytes) { return read_code(folder.write("k.cu", bytes), 1000); };
  EXPECT_EQ(code("\xE9\r\n"), "\xE9\r\n");
  for (const std::string& bytes : {"\xEF\xBB\xBFé\n"s, "\xE9\0\n\0"s, gzipped("é\n")}) EXPECT_EQ(code(bytes), "é\n");
}

TEST(Text, WhatIsNotTextIsNamed) {
  EXPECT_THAT(input_error_of([] { decoded("ab\nc\0"s); }), HasSubstr("in.txt:2: a zero byte"));
  EXPECT_THAT(input_error_of([] { decoded("PK\x03\x04"); }), HasSubstr("zip archive"));
  EXPECT_THAT(input_error_of([] { decoded("\xFF\xFE\x3D\xD8"); }), HasSubstr("UTF-16"));
}

TEST(Text, CutGzipIsRefusedUnlessAllowed) {
  std::string cut = gzipped("all of the text");
  cut.resize(cut.size() - 4);
  EXPECT_THAT(input_error_of([&] { decoded(cut); }), HasSubstr("cut short"));
  EXPECT_EQ(decode_text(cut, "in", 100, CutShort::kAllowed), "all of the text");
}

TEST(Text, TheLimitHoldsBeforeReadingAndAfterDecompression) {
  EXPECT_EQ(decoded(gzipped(std::string(1000, 'a'))).size(), 1000);
  EXPECT_THAT(input_error_of([] { decoded(gzipped(std::string(1001, 'a'))); }), HasSubstr("limit of 1000 bytes"));
  const test::TempDir folder;
  const std::string sparse = folder.write("huge.json", "");
  fs::resize_file(sparse, kMaxJsonBytes + 1);
  EXPECT_THAT(input_error_of([&] { read_json(sparse); }), HasSubstr("larger than the limit"));
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> known{"grid", "block", "repeats", "shared_bytes"};
  EXPECT_EQ(suggestion("gird", known), "; did you mean 'grid'?");
  EXPECT_EQ(suggestion("REPEAT", known), "; did you mean 'repeats'?");
  EXPECT_EQ(suggestion("shared", known), "; did you mean 'shared_bytes'?");
  EXPECT_EQ(suggestion("colour", known), "");
}

TEST(Text, AnExcerptHasWholeCharactersAndNoControls) { EXPECT_EQ(excerpt("a\x1B[é", 4), "a [..."); }

TEST(Text, AnyBytesGiveUtf8OrAnInputError) {
  test::expect_property([](const std::string& bytes) {
    try {
      const std::string text = decoded(bytes);
      RC_ASSERT(parse_json(Json(text).dump(), "text") == Json(text));
    } catch (const InputError& error) {
      RC_ASSERT(std::string(error.what()).starts_with("in.txt:"));
    }
  });
}

}  // namespace
}  // namespace ptxtune
