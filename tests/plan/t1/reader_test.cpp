#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "problem.hpp"
#include "support/programs.hpp"
#include "t1/t1.hpp"

namespace ptxtune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class T1Reader : public testing::Test {
 protected:
  Json& at(const std::string& pointer) { return problem_[Json::json_pointer(pointer)]; }
  Json& kernel_field(const std::string& pointer) { return at("/KernelSpecification/" + pointer); }
  spec::Spec read(T1Parts parts = T1Parts::kAll) { return read_t1(test::write_t1(folder_, problem_), parts); }
  spec::KernelSpec kernel() { return std::get<spec::KernelSpec>(read().subject); }

  /// With block_size_x at 16.
  static std::vector<std::int64_t> sizes_of(const formulas::Axes& shape) {
    std::vector<std::int64_t> sizes;
    for (const formulas::Term& axis : shape) sizes.push_back(axis.integer({{"block_size_x", 16}}));
    return sizes;
  }

  test::TempDir folder_;
  Json problem_ = test::t1_problem();
};

TEST_F(T1Reader, ReadsTheSpaceAndStartsAtTheDefaults) {
  const spec::Spec spec = read();
  EXPECT_EQ(spec.kernel, "scale");
  EXPECT_EQ(space::Space(spec.space).count(), 4U);
  EXPECT_EQ(config_text(spec.start.value_or(Config{})), "SKIP=false block_size_x=32");
  at("/ConfigurationSpace/TuningParameters/1/Default") = true;
  EXPECT_EQ(read().start, std::nullopt);
}

TEST_F(T1Reader, GlobalSizeCountsThreadsOrBlocks) {
  kernel_field("GlobalSize") = {{"X", "65"}, {"Y", "48 / block_size_x"}};
  EXPECT_THAT(sizes_of(kernel().launches[0].grid), ElementsAre(5, 3, 1));
  EXPECT_THAT(sizes_of(kernel().launches[0].block), ElementsAre(16, 1, 1));
  kernel_field("GlobalSizeType") = "CUDA";
  EXPECT_THAT(sizes_of(kernel().launches[0].grid), ElementsAre(65, 3, 1));
}

TEST_F(T1Reader, ProblemSizeComesBeforeGlobalSize) {
  kernel_field("ProblemSize") = {1000, 7};
  kernel_field("Arguments/0/Size") = "ProblemSize[0] * ProblemSize[1] + max(block_size_x)";
  EXPECT_THAT(sizes_of(kernel().launches[0].grid), ElementsAre(63, 7, 1));
  EXPECT_EQ(kernel().buffers[0].len.text(), "7064");
  EXPECT_EQ(read().fixed_problem, (Constants{{"problem_size_0", 1000}, {"problem_size_1", 7}}));
  kernel_field("GridDivX") = {"block_size_x", "1 + 3"};
  EXPECT_THAT(sizes_of(kernel().launches[0].grid), ElementsAre(16, 7, 1));
  kernel_field("GridDivX") = Json::array();
  EXPECT_THAT(sizes_of(kernel().launches[0].grid), ElementsAre(63, 7, 1));
}

TEST_F(T1Reader, ReadsEveryKindOfArgument) {
  kernel_field("SharedMemory") = 8;
  kernel_field("ReferenceArguments") = Json::array();
  kernel_field("Arguments") = Json::parse(R"([
    {"Type": "float4", "MemoryType": "Vector", "Size": 3, "FillType": "Random", "FillValue": 5, "RandomSeed": 9},
    {"Name": "filter", "Type": "int16", "MemoryType": "Vector", "AccessType": "ReadOnly", "MemType": "Constant",
     "Size": 2, "FillType": "Generator", "DataSource": "i + 65"},
    {"Name": "limit", "Type": "int32", "MemoryType": "Symbol", "FillValue": -1},
    {"Type": "double", "MemoryType": "Local", "Size": 4},
    {"Type": "float2", "MemoryType": "Scalar", "FillValue": 1}])");
  const spec::KernelSpec read = kernel();
  ASSERT_EQ(read.buffers.size(), 2U);
  EXPECT_EQ(read.buffers[0].len.text(), "12");
  EXPECT_EQ(read.buffers[0].role, Role::kInout);
  EXPECT_TRUE(read.buffers[0].init == Init(RandomInit{9, 0, 5}));
  EXPECT_EQ(read.buffers[1].data.value_or(spec::DataSpec{}).bytes, std::string("A\0B\0", 4));
  const spec::LaunchSpec& launch = read.launches[0];
  ASSERT_EQ(launch.args.size(), 3U);
  EXPECT_EQ(launch.args[2].declared.align, 8U);
  ASSERT_EQ(launch.symbols.size(), 2U);
  EXPECT_EQ(std::get<formulas::Address>(launch.symbols[0].value.fields.at(0).content).buffer, "filter");
  EXPECT_EQ(std::get<Bits>(std::get<formulas::Scalar>(launch.symbols[1].value.fields.at(0).content).value),
            0xffffffffU);
  EXPECT_EQ(launch.shared_bytes.integer(Constants{}), 40);
}

TEST_F(T1Reader, TurnsValidationMethodsIntoTolerances) {
  EXPECT_EQ(kernel().check.buffers.at(0).atol, 0.001);
  kernel_field("ReferenceArguments/0/ValidationMethod") = "AbsoluteDifference";
  EXPECT_EQ(kernel().check.buffers.at(0).atol, 0.001 / 64);
  kernel_field("ReferenceArguments/0/ValidationMethod") = "SideBySideRelativeComparison";
  EXPECT_EQ(kernel().check.buffers.at(0).rtol, 0.001);
  kernel_field("Arguments/0/Type") = "int32";
  kernel_field("ReferenceArguments/0/DataSource") = "i";
  EXPECT_EQ(kernel().check.buffers.at(0).atol, std::nullopt);
}

TEST_F(T1Reader, AReferenceWithoutAThresholdHasAnAbsoluteOne) {
  kernel_field("ReferenceArguments/0").erase("ValidationThreshold");
  for (const char* method : {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"}) {
    kernel_field("ReferenceArguments/0/ValidationMethod") = method;
    EXPECT_EQ(kernel().check.buffers.at(0).atol, 1e-4) << method;
    EXPECT_EQ(kernel().check.buffers.at(0).rtol.value_or(0), 0) << method;
  }
}

TEST_F(T1Reader, TakesTheTightestBudget) {
  at("/Search") = Json::parse(R"({"Name": "genetic_algorithm", "Attributes": [{"Name": "time_limit", "Value": "9"}]})");
  at("/Budget") = Json::parse(R"([{"Type": "ConfigurationFraction", "BudgetValue": 0.5},
    {"Type": "ConfigurationCount", "BudgetValue": 3}, {"Type": "TuningDuration", "BudgetValue": 60}])");
  const spec::SearchDefaults search = read().search;
  EXPECT_EQ(search.strategy, "model");
  EXPECT_EQ(search.evals, 2U);
  EXPECT_EQ(search.budget_s, 9);
}

TEST_F(T1Reader, ErrorsNameTheField) {
  const std::vector<std::tuple<std::string, Json, std::string>> cases{
      {"/ConfigurationSpace/TuningParameters/0/Values", "eval('[1]')", "[0].Values: unsupported function 'eval'"},
      {"/ConfigurationSpace/TuningParameters/0/Values", "[1.5]", "'1.5' is not a value of the Type 'int'"},
      {"/ConfigurationSpace/TuningParameters/0/Name", "a b", "cannot be a macro's name"},
      {"/ConfigurationSpace/Conditions/0/Expression", "SKIPS", "Conditions[0].Expression: unknown name 'SKIPS'"},
      {"/ConfigurationSpace/Conditions/0/Expression", "SKIP > 1", "Conditions[0].Expression: the space is empty"},
      {"/KernelSpecification/Language", "OpenCL", "Language: ptxtune tunes CUDA kernels"},
      {"/KernelSpecification/Arguments/0/Size", -1, "Arguments[0].Size: -1 is not"},
      {"/KernelSpecification/Arguments/1/Size", 1e12, "more than 1073741824 bytes to generate"},
      {"/KernelSpecification/Arguments/1/FillType", "Script", "'Script' is not supported"},
      {"/KernelSpecification/Arguments/1/DataSource", "1 / i", "DataSource: division by zero"},
      {"/KernelSpecification/Arguments/2/Type", "flaot", "did you mean 'float'?"},
      {"/KernelSpecification/ReferenceArguments/0/TargetName", "a", "no Vector argument is called 'a'"},
      {"/KernelSpecification/ReferenceArguments/0/ValidationThreshold", -1, "cannot be negative"}};
  for (const auto& [pointer, value, expected] : cases) {
    problem_ = test::t1_problem();
    at(pointer) = value;
    EXPECT_THAT(test::input_error_of([&] { read(); }),
                testing::AllOf(HasSubstr("problem.json: "), HasSubstr(expected)));
  }
}

TEST_F(T1Reader, TheSpaceNeedsNoUsableKernel) {
  at("/KernelSpecification") = {{"Language", "OpenCL"}};
  EXPECT_EQ(space::Space(read(T1Parts::kSpace).space).count(), 4U);
}

}  // namespace
}  // namespace ptxtune
