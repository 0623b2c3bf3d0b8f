#pragma once

#include <fmt/format.h>

#include <string>

#include "support/paths.hpp"

namespace ptxtune::cluster {

/// Writes a plan of seven candidates and returns its path. Their time grows with TURNS, so TURNS=100 must win.
inline std::string write_small_plan(const test::TempDir& folder, const std::string& subfolder = "plan") {
  folder.write(subfolder + "/k.ptx", R"(.version 8.0
.target sm_75
.address_size 64
.entry count_down(.param .u64 out, .param .u32 turns) {
  .reg .b64 a; .reg .b32 n; .reg .pred more;
  ld.param.u64 a, [out]; ld.param.u32 n, [turns];
again:
  sub.u32 n, n, 1; setp.ne.u32 more, n, 0; @more bra again;
  st.global.u32 [a], n;
  ret;
})");
  std::string candidates;
  for (const int turns : {900, 1200, 1500, 1800, 100, 2100, 2400}) {
    candidates += fmt::format(R"({0}{{"dims": {{"TURNS": {1}}}, "ptx": "k.ptx", "grid": 1, "block": 1,
      "args": [{{"kind": "buffer", "name": "x"}}, {{"kind": "u32", "value": {1}}}]}})",
                              candidates.empty() ? "" : ",", turns);
  }
  return folder.write(subfolder + "/plan.json", R"({"schema": "ptxtune.plan.v1", "kernel": "count_down",
    "buffers": [{"name": "x", "type": "u32", "len": 1, "role": "out"}], "checks": [{"buffer": "x"}],
    "reference": "first", "candidates": [)" + candidates +
                                                    "]}");
}

}  // namespace ptxtune::cluster
