#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/plan.hpp"
#include "formats/verdicts.hpp"

/// Plans and verdicts as JSON. Readers throw InputError naming `origin` and the place, as in "candidates[3].grid".
namespace ptxtune {

/// Candidates and excluded configurations in one file, each.
inline constexpr std::size_t kMaxCandidates = 1'000'000;
inline constexpr std::uint32_t kMaxRepeats = 100'000'000;
inline constexpr std::size_t kMaxDimensions = 1'000;

Json as_json(const Config& config);
Json as_json(const MeasureSettings& settings);
Json as_json(const Buffer& buffer);
Json as_json(const Check& check);
Json as_json(const Candidate& candidate);
Json as_json(const Excluded& excluded);
Json as_json(const Plan& plan);
Json as_json(const DeviceInfo& device);
Json as_json(const Answer& answer);
Json as_json(const Verdict& verdict);
Json as_json(const SearchInfo& search);
/// Each of its metrics by name, the time included.
Json metrics_json(const Verdict& verdict);

Config config_from_json(const Json& json, std::string_view origin);
Candidate candidate_from_json(const Json& json, std::string_view origin);
Excluded excluded_from_json(const Json& json, std::string_view origin);
/// Also takes launchbound's plan.v1. Checks the shape of each field; check_plan() checks how they fit together.
Plan plan_from_json(const Json& json, std::string_view origin);
DeviceInfo device_from_json(const Json& json, std::string_view origin);
Answer answer_from_json(const Json& json, std::string_view origin);
Verdict verdict_from_json(const Json& json, std::string_view origin);
Shard shard_from_json(const Json& json, std::string_view origin);
SearchInfo search_from_json(const Json& json, std::string_view origin);

/// The words used in files: "wrong_result", "race", "cold", "refused", "max_repeats".
std::string_view name_of(Status status);
std::string_view name_of(StopReason reason);
std::string_view name_of(Stopping stopping);
std::string_view name_of(Objective objective);
std::string_view name_of(CacheMode cache);
std::string_view name_of(GateVerdict verdict);
std::string_view name_of(Exclusion exclusion);
std::string_view name_of(Role role);

/// From and to a file's text. Unlike the functions on Json, these never hold more than one candidate as JSON.
Plan parse_plan(std::string_view text, std::string_view origin);
Verdicts parse_verdicts(std::string_view text, std::string_view origin);
/// The knobs' files are relative to `folder`, unless that is empty; only read_plan() makes them absolute again.
std::string format_plan(const Plan& plan, const std::filesystem::path& folder = {});
std::string format_verdicts(const Verdicts& verdicts);

/// Reads and calls check_plan(). A folder stands for the plan.json in it.
Plan read_plan(const std::filesystem::path& path);
/// The text for the file `path`. Throws InputError when it is past a limit of the readers.
std::string format_readable_plan(const Plan& plan, const std::filesystem::path& path,
                                 std::uint64_t most_bytes = kMaxJsonBytes);
/// A folder stands for the verdicts.json in it.
Verdicts read_verdicts(const std::filesystem::path& path);
/// Atomic and synced.
void write_verdicts(const std::filesystem::path& path, const Verdicts& verdicts);

}  // namespace ptxtune
