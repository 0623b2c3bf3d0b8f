#pragma once

#include <fmt/format.h>

#include <string>

#include "spec/toml_spec.hpp"
#include "workloads/resident/query.hpp"

/// Schedules that the host tests and the device tests share, as the text of a spec.
namespace ptxtune::resident {

inline WorkloadRequest request_of(const std::string& text, const std::filesystem::path& path = "test.toml") {
  const spec::Spec spec = spec::parse_toml_spec(text, path).front();
  const auto& workload = std::get<spec::WorkloadSpec>(spec.subject);
  return {.table = workload.table,
          .spec_folder = path.parent_path(),
          .input = workload.input,
          .problem = spec.space.constants,
          .dims = spec.space.dimensions};
}

inline Schedule read_schedule(const WorkloadRequest& request) { return Query(request).schedule(); }

inline Schedule schedule_of(const std::string& text) { return read_schedule(request_of(text)); }

/// The closure of a path of four edges.
inline std::string worked_example(int limit = 10, int capacity = 16) {
  return fmt::format("[problem]\ncapacity = {}\nlimit = {}\n", capacity, limit) + R"(
[workload]
kind = "resident"
heads = ["path"]
[workload.relations]
edge = { columns = ["from", "to"], rows = [[1, 2], [2, 3], [3, 4], [4, 5]] }
path = { columns = ["x", "y"] }
delta = { columns = ["x", "y"] }
[[workload.regions]]
ops = [
  { scan = "edge", winner = { head = "path", id = 7 } },
  { trace = { scans = 1 } },
  { out = "path", union = ["edge", "edge"] },
  { out = "delta", project = "path" },
]
[[workload.regions]]
limit = "limit"
ops = [
  { scan = "delta" },
  { trace = { scans = 1 }, guard = "delta" },
  { scan = "edge" },
  { trace = { scans = 1 }, guard = "delta" },
  { out = "step", join = ["delta", "edge"], on = ["y", "from"] },
  { out = "reached", project = "step", columns = ["x", "to"] },
  { out = "distinct", union = ["reached", "reached"] },
  { out = "new", diff = ["distinct", "path"] },
  { out = "all", union = ["path", "new"] },
  { out = "path", project = "all" },
  { out = "delta", project = "new", novelty = true },
]
)";
}

struct WorkedCase {
  int limit, capacity;
  std::vector<u32> receipt;
};

inline std::vector<WorkedCase> worked_cases() {
  return {{10, 16, {1, 101, 0, 4, 0, 0, 0, 0, 0, 0, 0, 10, 9, 0, 9, 0, 7}},
          {3, 16, {2, 100, 0, 3, 3, 0, 0, 0, 0, 0, 1, 10, 7, 0, 7, 0, 7}},
          {0, 16, {2, 100, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 1, 0, 1, 0, 7}},
          {10, 8, {3, 10, 5, 1, 10, 0, 9, 0, 8, 0, 0, 7, 5, 0, 5, 0, 7}}};
}

/// `text` with its first `from` replaced.
inline std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace ptxtune::resident
