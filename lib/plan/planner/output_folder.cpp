#include "planner/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/inputs.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"

namespace ptxtune::planner {
namespace {

constexpr std::size_t kDigitsInName = 16;

/// A plan of the schema that this version writes, also one that is damaged further on.
bool is_plan(const fs::path& file) {
  try {
    const std::string text = read_text(file, kMaxJsonBytes);
    if (text.starts_with(fmt::format("{{\n  \"schema\": \"{}\"", kPlanSchema))) return true;
    const Json json = parse_json(text, file.string());
    return json.is_object() && json.contains("schema") && json["schema"] == kPlanSchema;
  } catch (const InputError&) {
    return false;
  }
}

void require_replaceable(const fs::path& file) {
  std::error_code unreadable;
  if (!fs::exists(file, unreadable) || (fs::is_regular_file(file, unreadable) && is_plan(file))) return;
  throw InputError("{} is not a {} file and is left as it is; remove it, or choose another folder with -o",
                   file.string(), kPlanSchema);
}

std::string safe_name(std::string name) {
  constexpr std::size_t kLongest = 80;
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '_' && c != '-'; };
  std::ranges::replace_if(name, is_odd, '_');
  return name.substr(0, kLongest);
}

/// Only a file that is named after its own contents can be the planner's.
bool is_planners(const fs::path& file) {
  const std::string stem = file.stem().string();
  if (stem.size() < kDigitsInName) return false;
  const std::string digits = stem.substr(stem.size() - kDigitsInName);
  return is_hex(digits, kDigitsInName) && fingerprint_file(file).starts_with(digits);
}

void remove_if_empty(const fs::path& folder) { ::rmdir(folder.c_str()); }

}  // namespace

OutputFolder::OutputFolder(fs::path root, std::uint64_t most_plan_bytes)
    : root_(std::move(root)), most_plan_bytes_(most_plan_bytes) {
  std::error_code failure;
  if (root_.empty() || (fs::exists(root_, failure) && !fs::is_directory(root_, failure))) {
    throw InputError("'{}' is not a folder; -o takes the folder for plan.json", root_.string());
  }
  made_root_ = fs::create_directories(root_, failure);
  if (failure) throw_file_error("create the folder", root_, failure.value());
  lock_ = Fd(::open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw_file_error("open the folder", root_, errno);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("{}: another run is writing to this folder; wait for it, or choose another with -o",
                     root_.string());
  }
  if (const std::optional<SweepPlan> earlier = read_if_sweep_plan(root_)) {
    for (const PlannedProblem& problem : earlier->problems) stale_plans_.insert(problem.plan_file());
  } else {
    require_replaceable(plan_file());
  }
}

OutputFolder::~OutputFolder() {
  if (written_) return;
  for (const fs::path& file : added_) ::unlink(file.c_str());
  for (const fs::path& file : added_) remove_if_empty(file.parent_path());
  if (made_root_) remove_if_empty(root_);
}

std::string OutputFolder::store(const std::string& prefix, const std::string& extension, std::string_view bytes,
                                std::map<std::string, std::string>& stored) {
  const std::string digest = fingerprint(bytes);
  const std::lock_guard lock(mutex_);
  if (const auto found = stored.find(digest); found != stored.end()) return found->second;

  const std::string relative = prefix + digest.substr(0, kDigitsInName) + extension;
  const fs::path file = root_ / relative;
  std::error_code unreadable;
  const bool existed = fs::exists(file, unreadable);
  const Audience held = Audience::of(file);
  if (!existed || (held & Audience::of_inputs()) != held || fingerprint_file(file) != digest) write_file(file, bytes);
  if (!existed) added_.push_back(file);
  return stored[digest] = relative;
}

std::string OutputFolder::store_code(std::string_view bytes, const std::string& extension) {
  return store("ptx/", extension, bytes, ptx_by_digest_);
}

std::string OutputFolder::store_data(std::string_view name, std::string_view bytes) {
  const fs::path hint(name);
  return store("data/" + safe_name(hint.stem().string()) + "-", safe_name(hint.extension().string()), bytes,
               data_by_digest_);
}

void OutputFolder::write(const SweepPlan& sweep, const std::vector<Plan>& plans) {
  if (plans.size() == 1) {
    write_file(plan_file(), format_readable_plan(plans.front(), plan_file(), most_plan_bytes_));
  } else {
    write_sweep_plans(sweep, plans);
  }
  written_ = true;
}

void OutputFolder::write_sweep_plans(const SweepPlan& sweep, const std::vector<Plan>& plans) {
  const std::string list = format_json(as_json(sweep));
  if (list.size() > kMaxSweepBytes) {
    throw InputError("{}: the list of problems would have {} bytes, and ptxtune reads at most {}; sweep fewer problems",
                     plan_file().string(), list.size(), kMaxSweepBytes);
  }
  std::vector<std::string> texts;
  for (std::size_t p = 0; p < plans.size(); ++p) {
    const fs::path file = root_ / sweep.problems[p].plan_file();
    if (!written_) require_replaceable(file);
    texts.push_back(format_readable_plan(plans[p], file, most_plan_bytes_));
  }
  for (std::size_t p = 0; p < plans.size(); ++p) {
    write_file(root_ / sweep.problems[p].plan_file(), texts[p]);
    stale_plans_.erase(sweep.problems[p].plan_file());
    written_ = true;
  }
  write_file(plan_file(), list);
}

void OutputFolder::remove_stale_files(const std::vector<Plan>& plans) {
  for (const std::string& name : stale_plans_) {
    if (is_plan(root_ / name)) fs::remove(root_ / name);
  }
  const std::lock_guard lock(mutex_);
  std::set<std::string> used;
  for (const auto& [digest, relative] : data_by_digest_) used.insert(relative);
  const auto keep_ptx_of = [&](const Candidate& candidate) {
    for (const Launch& launch : candidate.launches) used.insert({launch.ptx, launch.cubin});
  };
  for (const Plan& plan : plans) {
    std::ranges::for_each(plan.candidates, keep_ptx_of);
    if (plan.reference) keep_ptx_of(plan.reference->candidate);
  }

  for (const char* folder : {"ptx", "data"}) {
    std::error_code absent;
    bool removed = false;
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder, absent)) {
      if (used.contains(fmt::format("{}/{}", folder, entry.path().filename().string()))) continue;
      if (entry.is_regular_file() && is_planners(entry.path())) removed |= fs::remove(entry.path());
    }
    if (removed) remove_if_empty(root_ / folder);
  }
}

}  // namespace ptxtune::planner
