#pragma once

#include <string>

#include "input/json.hpp"
#include "support/paths.hpp"

namespace ptxtune::test {

/// y = a * x over 64 elements, in KTT's dialect. With `SKIP` set, the kernel leaves out its last element.
inline Json t1_problem() {
  return Json::parse(R"json({
    "ConfigurationSpace": {
      "TuningParameters": [
        {"Name": "block_size_x", "Type": "int", "Values": "[2**i for i in range(4, 7)]", "Default": 32},
        {"Name": "SKIP", "Type": "bool", "Values": "[False, True]", "Default": [false]}],
      "Conditions": [{"Expression": "not SKIP or 64 / block_size_x == 1", "Parameters": []}]},
    "KernelSpecification": {
      "Language": "CUDA", "KernelName": "scale", "KernelFile": "scale.cu", "CompilerOptions": ["-DN=64"],
      "GlobalSizeType": "OpenCL", "GlobalSize": {"X": "64"}, "LocalSize": {"X": "block_size_x"},
      "Arguments": [
        {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 64,
         "FillType": "Constant", "FillValue": 0},
        {"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 64,
         "FillType": "Generator", "DataSource": "i / 2"},
        {"Name": "a", "Type": "float", "MemoryType": "Scalar", "FillValue": 3}],
      "ReferenceArguments": [
        {"Name": "expected", "TargetName": "y", "FillType": "Generator", "DataSource": "1.5 * i",
         "ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.001}]}})json");
}

/// Writes the problem with its kernel, and returns the problem's path.
inline std::string write_t1(const TempDir& folder, const Json& problem) {
  folder.write("scale.cu", R"(__global__ void scale(float* y, const float* x, float a) {
    const int i = blockIdx.x * block_size_x + threadIdx.x;
    if (i < N - SKIP) y[i] = a * x[i];
  })");
  return folder.write("problem.json", problem.dump(1));
}

}  // namespace ptxtune::test
