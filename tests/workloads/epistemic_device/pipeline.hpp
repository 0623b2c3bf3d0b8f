#pragma once

#include <algorithm>

#include "../epistemic/problems.hpp"
#include "formats/data.hpp"
#include "input/json.hpp"
#include "support/programs.hpp"

namespace ptxtune::epistemic {

class EpistemicDevice : public testing::Test {
 protected:
  /// A spec with these dimensions and constants that runs each candidate as little as it can.
  [[nodiscard]] std::string spec(std::string_view dims, std::string_view constants = "") const {
    return dir.write("epistemic.toml", fmt::format("[workload]\nkind = 'epistemic'\n[problem]\n{}\n[space.dims]\n{}\n"
                                                   "[measure]\nwarmup = 0\nrepeats = 1\nbatch = 1\nstopping = 'fixed'\n"
                                                   "timeout = 120\n",
                                                   constants, dims));
  }

  /// Every candidate must pass the plan's checks, which compare each buffer with the CPU reference's.
  Json tune_all_ok(const std::string& spec_file, const std::string& input = "") {
    std::vector<std::string> arguments{"tune",    spec_file,        "-o",         dir / "out",
                                       "--fresh", "--save-outputs", dir / "saved"};
    if (!input.empty()) arguments.insert(arguments.end(), {"--input", input});
    const Captured run = test::run_ptxtune(arguments);
    EXPECT_EQ(run.status.code, 0) << run.out << run.err;
    const Json verdicts = read_json(dir.path() / "out/verdicts.json");
    EXPECT_THAT(verdicts["excluded"], testing::IsEmpty());
    for (const Json& verdict : verdicts["candidates"])
      EXPECT_EQ(verdict["status"], "ok") << verdict["config"] << verdict["detail"];
    return verdicts["candidates"];
  }

  [[nodiscard]] std::string write_problem(const Json& problem) const {
    return dir.write("problem.json", problem.dump());
  }

  [[nodiscard]] std::vector<std::uint32_t> saved(const std::string& name) const {
    const std::string bytes = read_npy(dir.path() / "saved" / (name + ".npy")).bytes;
    std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(words.data()));
    return words;
  }

  test::TempDir dir;
};

}  // namespace ptxtune::epistemic
