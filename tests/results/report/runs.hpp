#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"
#include "formats/results.hpp"
#include "support/paths.hpp"

/// Made-up runs of a kernel called "scale", with n = 1024.
namespace ptxtune::test {

/// Text that does harm in some format if it is not escaped.
inline const std::string kHostile =
    "=1+1\"';</script><img src=x onerror=window.hacked=1>&amp;|`*b*`[l](http://x)@me */ ?\?/ ${X} $<1:y> \\\n\x1b[31mé";

/// An `ok`, checked, fully sampled candidate whose 21 samples lie evenly within `spread` of `ms`.
Verdict timed(Config dims, double ms, double spread = 0.002);
Verdict failed(Config dims, Status status, std::string detail);
Config tile(std::int64_t value);

/// A complete, ranked run on an H100.
Verdicts run_of(std::vector<Verdict> candidates);
/// Candidates TILE=1, TILE=2 and so on, with these times.
Verdicts run_of_times(const std::vector<double>& times_ms);
/// Candidates that take 1 ms, 2 ms and so on, and have these values, give or take 0.1, of an invented metric, noise_db.
Verdicts noisy_run(const std::vector<double>& noise_db, std::string_view objective = kTimeMetric);
/// Ranked by energy. Each candidate has a time, and its millijoules unless those are 0.
Verdicts energy_run(const std::vector<std::pair<double, double>>& ms_and_mj);
/// A winner of 1 ms and a start of 4 ms, with hardware counters, that do 2 billion operations.
Verdicts counted_run();
/// kHostile stands in every field that a user can fill.
Verdicts hostile_run();

/// Returns the file's path.
std::string save(const TempDir& folder, const std::string& name, const Verdicts& verdicts);

bool is_installed(const std::string& program);
Captured run_in(const TempDir& folder, std::vector<std::string> argv);

}  // namespace ptxtune::test
