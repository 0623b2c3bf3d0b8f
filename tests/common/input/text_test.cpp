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

TEST(Text, EveryWayOfSavingUtf8GivesTheSameText) {
  for (const std::string& bytes : {"é\n€\n"s, "\xEF\xBB\xBFé\r\n€\r\n"s, "é\r€\r"s, gzipped("\xEF\xBB\xBFé\r\n€\r\n"),
                                   gzipped("é\n") + gzipped("€\n")}) {
    EXPECT_EQ(decoded(bytes), "é\n€\n") << testing::PrintToString(bytes);
  }
}

TEST(Text, AnotherEncodingIsRefusedWithACommandThatMendsIt) {
  const test::TempDir folder;
  const std::string latin = "a\n\xE9\n";
  for (const auto& [bytes, cause] : {std::pair{latin, ":2: the byte 0xE9 is not UTF-8"},
                                     {gzipped(latin), ":2: the byte 0xE9 is not UTF-8"},
                                     {"\xFF\xFE\x61\0\n\0\xE9\0\n\0"s, ":1: the text is UTF-16,"},
                                     {gzipped("\xFE\xFF\0a\0\n\0\xE9\0\n"s), ":1: the text is UTF-16,"},
                                     {"a\0\n\0\xE9\0\n\0"s, ":1: the text is UTF-16LE,"},
                                     {"\0a\0\n\0\xE9\0\n"s, ":1: the text is UTF-16BE,"},
                                     {"\xFF\xFE\0\0a\0\0\0\n\0\0\0\xE9\0\0\0\n\0\0\0"s, ":1: the text is UTF-32,"}}) {
    const std::string file = folder.write("Ann's $file", bytes);
    const std::string message = input_error_of([&] { read_text(file, 1000); });
    ASSERT_THAT(message, HasSubstr(file + cause));
    EXPECT_EQ(run_captured({.argv = {"sh", "-c", split(message, "`").at(1)}}).err, "");
    EXPECT_EQ(read_text(file, 1000), "a\né\n") << message;
  }
}

TEST(Text, AStrayByteIsFoundFarIntoUtf8) {
  std::string text;
  for (int i = 0; i < 100'000; ++i) text += "é\r";
  EXPECT_EQ(decode_text(text, "in", kMaxSpecBytes).size(), text.size());
  for (const char* stray : {"\x81", "\xC3", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_THAT(input_error_of([&] { decode_text(text + stray, "in", kMaxSpecBytes); }),
                HasSubstr("in:100001: the byte"));
}

TEST(Text, CodeKeepsItsBytesUnlessACompilerCouldNotReadThem) {
  const test::TempDir folder;
  const auto code = [&](const std::string& bytes) { return read_code(folder.write("k.cu", bytes), 1000); };
  for (const std::string& bytes : {"\xE9\r\n"s, "\xEF\xBB\xBF\xE9\r\n"s, gzipped("\xE9\r\n")})
    EXPECT_EQ(code(bytes), "\xE9\r\n");
  EXPECT_THAT(input_error_of([&] { code("/\0/\0"s); }), HasSubstr("iconv -f UTF-16LE -t UTF-8"));
}

TEST(Text, WhatIsNotTextIsNamed) {
  EXPECT_THAT(input_error_of([] { decoded("ab\nc\0"s); }), HasSubstr("in.txt:2: a zero byte"));
  EXPECT_THAT(input_error_of([] { decoded("PK\x03\x04"); }), HasSubstr("zip archive"));
  EXPECT_THAT(input_error_of([] { decoded("a\n\x1A"); }), HasSubstr("in.txt:2: the last byte is the end mark of DOS"));
}

TEST(Text, CutGzipIsRefusedUnlessAllowed) {
  std::string cut = gzipped("all of the text");
  cut.resize(cut.size() - 4);
  EXPECT_THAT(input_error_of([&] { decoded(cut); }), HasSubstr("cut short"));
  EXPECT_EQ(decode_text(cut, "in", 100, CutShort::kAllowed), "all of the text");
  EXPECT_EQ(decode_text("caf\xC3", "in", 100, CutShort::kAllowed), "caf");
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
