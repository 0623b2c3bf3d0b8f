#include "formats/data.hpp"

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

using enum ElementType;
using testing::ElementsAre;

std::vector<double> numbers_in(const std::string& bytes, ElementType type) {
  std::vector<double> numbers;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(type)) {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[at], size_of(type));
    numbers.push_back(to_double(type, bits));
  }
  return numbers;
}

std::vector<double> generated(ElementType type, Init init, std::uint64_t len) {
  return numbers_in(initial_bytes({.name = "x", .type = type, .init = std::move(init)}, len, PlanFolder(".")), type);
}

TEST(Data, SimpleInitialisers) {
  EXPECT_THAT(generated(kI16, FillInit{0xFFFE}, 2), ElementsAre(-2, -2));
  EXPECT_THAT(generated(kF16, IotaInit{}, 3), ElementsAre(0, 1, 2));
  EXPECT_EQ(generated(kU8, IotaInit{}, 258).back(), 1);
  EXPECT_THAT(generated(kU8, Record{"\x07"}, 3), ElementsAre(7, 0, 0));
  EXPECT_THROW(generated(kU8, Record{"abc"}, 2), InputError);
}

// The expected values of the generators come from a few lines of Python that follow arrays/generators.hpp.
TEST(Data, RandomBytesAreTheSameEverywhere) {
  EXPECT_THAT(generated(kI32, RandomInit{1, -50, 50}, 4), ElementsAre(6, 24, 47, -6));
  EXPECT_THAT(generated(kF64, RandomInit{1, 0, 1}, 2), ElementsAre(0.5665615751722809, 0.7457817572627011));
  EXPECT_EQ(default_random("x", kU8), (RandomInit{hash64("x"), 0, 100}));
}

TEST(Data, XorshiftGivesLaunchboundsInputs) {
  EXPECT_THAT(generated(kF32, XorshiftInit{0x9e3779b97f4a7c15}, 2), ElementsAre(14424951 * 0x1p-24, 6615278 * 0x1p-24));
  EXPECT_THAT(generated(kU32, XorshiftInit{0x2545f4914f6cdd1d, 1000}, 3), ElementsAre(951, 408, 135));
}

TEST(Data, RandomValuesSpanTheirRangeAndNeverReachItsEnd) {
  for (const ElementType type : {kU8, kI64, kF16, kBF16, kF32}) {
    const std::vector<double> values = generated(type, RandomInit{7, 2, 6}, 5000);
    EXPECT_THAT(*std::min_element(values.begin(), values.end()), testing::AllOf(testing::Ge(2), testing::Lt(2.1)));
    EXPECT_THAT(*std::max_element(values.begin(), values.end()), testing::AllOf(testing::Ge(5), testing::Lt(6)));
  }
  EXPECT_THROW(check_random_range({0, 0, 257}, kU8), InputError);
  EXPECT_THROW(check_random_range({0, 1, 1}, kF32), InputError);
  EXPECT_NO_THROW(check_random_range({0, 0, 0x1p64}, kU64));
}

TEST(Data, ThreadsDoNotChangeTheBytes) {
  const Buffer buffer{.name = "x", .type = kU8, .init = RandomInit{3, 0, 256}};
  const std::string one_thread = initial_bytes(buffer, 1'000'000, PlanFolder("."));
  EXPECT_TRUE(initial_bytes(buffer, 1'100'001, PlanFolder(".")).starts_with(one_thread));
}

TEST(Npy, ReadsEitherByteOrderAndEitherAxisOrder) {
  // NumPy wrote it from asfortranarray(arange(12, dtype=">i2").reshape(2, 3, 2)).
  const Array array = read_npy(test::source_dir() / "tests/fuzz/seeds/npy/big_endian_fortran.npy");
  EXPECT_EQ(array.type, kI16);
  EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
  EXPECT_EQ(numbers_in(array.bytes, kI16), generated(kI16, IotaInit{}, 12));
}

TEST(Npy, WritesTheHeaderThatNumpyWritesButForOneBlank) {
  const std::string numpys = read_file(test::source_dir() / "tests/fuzz/seeds/npy/plain.npy");
  std::string ours = npy_header(kF32, {4});
  EXPECT_TRUE(has_own_npy_header(ours));
  EXPECT_FALSE(has_own_npy_header(numpys));
  EXPECT_TRUE(numpys.starts_with(ours.replace(ours.find("  }"), 3, " } ")));
}

TEST(Npy, AnyShapeReadsBackAndNoCutFileDoes) {
  test::expect_property([] {
    const auto type = *rc::gen::element(kU8, kI16, kF16, kU32, kF32, kI64, kF64);
    const auto shape = *rc::gen::container<std::vector<std::uint64_t>>(*rc::gen::inRange<std::size_t>(0, 4),
                                                                       rc::gen::inRange<std::uint64_t>(0, 5));
    std::size_t size = size_of(type);
    for (const std::uint64_t extent : shape) size *= extent;
    const auto bytes = *rc::gen::container<std::string>(size, rc::gen::arbitrary<char>());
    const std::string file = npy_header(type, shape) + bytes;
    const Array array = parse_npy(file, "x.npy");
    RC_ASSERT(array.type == type && array.shape == shape && array.bytes == bytes);
    RC_ASSERT_THROWS_AS(parse_npy(file.substr(0, *rc::gen::inRange<std::size_t>(0, file.size())), "x.npy"), InputError);
  });
}

TEST(Npy, AFileOfAnotherTypeIsNeverReinterpreted) {
  const test::TempDir folder;
  const auto error = [&](const char* name, const std::string& bytes) {
    return input_error_of([&] { read_elements(folder.write(name, bytes), kF32); });
  };
  EXPECT_THAT(error("x.npy", npy_header(kF64, {1}) + "12345678"), HasSubstr("holds f64 where f32 is expected"));
  EXPECT_THAT(error("x.npy", "1234"), HasSubstr("not a .npy file"));
  EXPECT_THAT(error("x.bin", "12345"), HasSubstr("not a whole number of f32"));
  EXPECT_THAT(error("x.npy", npy_header(kF32, {1ULL << 40U, 1ULL << 40U})), HasSubstr("too large"));
  EXPECT_EQ(read_elements(folder.write("bf.npy", npy_header(kU16, {1}) + "ab"), kBF16), "ab");
}

}  // namespace
}  // namespace ptxtune
