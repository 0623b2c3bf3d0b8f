#include "base/earlier_results.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "base/log.hpp"

namespace ptxtune {

void keep_earlier_results(const fs::path& file, std::string_view text) {
  const fs::path folder = file.string().append(kEarlierFolderSuffix);
  unsigned long last = 0;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent))
    last = std::max(last, std::strtoul(entry.path().filename().c_str(), nullptr, 10));
  const fs::path kept = folder / fmt::format("{}.json", last + 1);
  write_file(kept, text, Durability::kSynced);
  log::info("the earlier results that this run replaces are kept in {}", kept.string());
}

}  // namespace ptxtune
