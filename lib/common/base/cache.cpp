#include "base/cache.hpp"

#include <chrono>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

constexpr std::size_t kSealLength = 16;

std::string seal_of(const std::string& key, std::string_view bytes) { return hex64(hash64(key) ^ hash64(bytes)); }

bool is_older_than(const fs::path& path, std::chrono::days age) {
  std::error_code missing;
  const auto written = fs::last_write_time(path, missing);
  return missing || written < fs::file_time_type::clock::now() - age;
}

/// Or the draft of one that a killed run left.
bool is_entry(const fs::path& file) {
  constexpr std::size_t kKeyDigits = 32;
  const std::vector<std::string> parts = split(file.filename().string(), ".");
  return !parts.empty() && is_hex(parts[0], kKeyDigits);
}

}  // namespace

std::optional<std::string> Cache::find(const std::string& key) const {
  std::error_code missing;
  if (folder_.empty() || !fs::is_regular_file(folder_ / key, missing)) return std::nullopt;
  try {
    const std::string entry = read_file(folder_ / key);
    const std::string_view bytes = std::string_view(entry).substr(std::min(kSealLength, entry.size()));
    if (entry.starts_with(seal_of(key, bytes))) return std::string(bytes);
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
  return std::nullopt;
}

void Cache::store(const std::string& key, std::string_view bytes) const {
  if (folder_.empty()) return;
  try {
    write_file(folder_ / key, seal_of(key, bytes).append(bytes));
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
}

void Cache::trim() const {
  const std::string stamp = "trimmed";
  if (folder_.empty() || !is_older_than(folder_ / stamp, std::chrono::days(1))) return;
  store(stamp, "");
  std::error_code failure;
  for (fs::directory_iterator entry(folder_, failure); !failure && entry != fs::end(entry); entry.increment(failure)) {
    if (!is_entry(entry->path())) continue;
    if (std::error_code gone; is_older_than(entry->path(), std::chrono::days(30))) fs::remove(entry->path(), gone);
  }
}

}  // namespace ptxtune
