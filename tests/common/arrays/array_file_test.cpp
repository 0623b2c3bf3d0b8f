#include "arrays/array_file.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

using namespace std::string_literals;
using test::input_error_of;
using testing::HasSubstr;

fs::path array_sample(std::string_view name) { return test::source_dir() / "tests/samples/arrays" / name; }

/// The samples' array `x`.
std::string twelve_halves() {
  std::vector<float> values(12);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i) + 0.5F;
  return std::string(bytes_of(values));
}

TEST(ArrayFile, AnArchiveGivesItsOnlyArrayOrTheOneThatIsNamed) {
  for (const std::string ending : {".npz", ".safetensors"}) {
    const fs::path several = array_sample("several" + ending);
    EXPECT_EQ(read_elements(array_sample("one" + ending), ElementType::kF32), twelve_halves());
    EXPECT_EQ(read_elements(several, ElementType::kF32, {.buffer = "x"}), twelve_halves());
    EXPECT_EQ(read_elements(several, ElementType::kI32, {"w", "x"}), bytes_of(std::array{-1, 2, 3}));
    EXPECT_EQ(count_elements(several, ElementType::kI32, {"w"}), 3);
    EXPECT_EQ(read_elements(several, ElementType::kU8, {"b"}), "\7\10");

    const auto error = [&](const ArrayChoice& choice) {
      return input_error_of([&] { read_elements(several, ElementType::kF32, choice); });
    };
    EXPECT_THAT(error({.buffer = "a"}), HasSubstr("it holds 3 arrays"));
    EXPECT_THAT(error({"a", "x"}), HasSubstr("no array 'a'"));
    EXPECT_THAT(error({"w"}), HasSubstr("holds i32 where f32 is expected"));
  }
}

TEST(ArrayFile, AnArchiveIsKnownUnderAnyNameAndNeverReadCutShort) {
  const test::TempDir folder;
  for (const std::string name : {"one.npz", "one.safetensors"}) {
    const std::string bytes = read_file(array_sample(name));
    EXPECT_EQ(read_elements(folder.write("weights.bin", bytes), ElementType::kF32), twelve_halves());
    // A zip file's last four bytes here are zeros that nothing depends on.
    for (std::size_t cut = 0; cut < bytes.size() - (name == "one.npz" ? 4 : 0); ++cut) {
      EXPECT_THROW(read_elements(folder.write(name, bytes.substr(0, cut)), ElementType::kF32), InputError)
          << name << cut;
    }
  }
  std::string flipped = read_file(array_sample("one.npz"));
  flipped[flipped.find(twelve_halves())] ^= 1;
  EXPECT_THAT(input_error_of([&] { read_elements(folder.write("x.npz", flipped), ElementType::kF32); }),
              HasSubstr("damaged"));
}

TEST(ArrayFile, OneEightBitFloatIsNotTakenForAnother) {
  const test::TempDir folder;
  const std::string header = R"({"x":{"dtype":"F8_E4M3FNUZ","shape":[2],"data_offsets":[0,2]}})";
  const std::string fnuz = folder.write(
      "x.safetensors", std::string(bytes_of(std::array<std::uint64_t, 1>{header.size()})).append(header).append("ab"));
  std::string npy = npy_header(ElementType::kU8, {2}) + "ab";
  const std::string e5m2 = folder.write("x.npy", npy.replace(npy.find("|u1"), 3, "<f1"));
  const auto error = [](const std::string& file) {
    return input_error_of([&] { read_elements(file, ElementType::kF8E4M3); });
  };
  EXPECT_THAT(error(fnuz), HasSubstr("holds F8_E4M3FNUZ where f8e4m3 is expected"));
  EXPECT_THAT(error(e5m2), HasSubstr("holds f8e5m2 where f8e4m3 is expected"));
  EXPECT_EQ(read_elements(fnuz, ElementType::kU8, {"x"}), "ab");
  EXPECT_EQ(read_elements(e5m2, ElementType::kF8E5M2), "ab");
}

TEST(ArrayFile, OtherFormatsAreRefusedByNameUnlessTheBufferIsOfBytes) {
  const test::TempDir folder;
  const std::vector<std::array<std::string, 3>> files{
      {"x.csv", "0.5,1.5\n2.5,3.5\n", "CSV"},
      {"x.dat", "\xef\xbb\xbfGr\xc3\xb6\xc3\x9f\x65;Wert\r\n0,5;1,5\r\n2,5;3,5\r\n4,5;5,5\r\n", "CSV"},
      {"x.txt", "5.0e-01\n1.5e+00\n", "text"},
      {"wide.txt", "\xff\xfe\x31\0\n\0\x32\0"s, "text"},
      {"pytorch_model.bin", read_file(array_sample("tensor.pt")), "PyTorch"},
      {"old.pt", "\x80\x02\x8a\x0a", "PyTorch"},
      {"x.gz", "\x1f\x8b\x08\0"s, "gzip"},
  };
  for (const auto& [name, bytes, format] : files) {
    const fs::path path = folder.write(name, bytes);
    EXPECT_THAT(input_error_of([&] { read_elements(path, ElementType::kF32); }), HasSubstr(format)) << name;
    EXPECT_EQ(read_elements(path, ElementType::kI8), bytes);
  }
  EXPECT_EQ(read_elements(array_sample("one.safetensors"), ElementType::kU8),
            read_file(array_sample("one.safetensors")));
  EXPECT_EQ(read_elements(folder.write("raw.txt", twelve_halves()), ElementType::kF32), twelve_halves());
}

}  // namespace
}  // namespace ptxtune
