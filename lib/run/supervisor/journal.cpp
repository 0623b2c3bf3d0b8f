#include "supervisor/journal.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr std::size_t kSumDigits = 16;

}  // namespace

std::string journal_line(const Verdict& verdict) {
  const std::string json = compact_json(as_json(verdict));
  return fmt::format("{} {}\n", hex64(hash64(json)), json);
}

JournalContents parse_journal(std::string_view bytes, std::string_view origin) {
  // A power cut can leave zeros where data had yet to reach the disk.
  if (kJournalHeader.starts_with(bytes.substr(0, bytes.find('\0'))) && !bytes.starts_with(kJournalHeader)) return {};
  if (!bytes.starts_with(kJournalHeader)) {
    if (bytes.starts_with("ptxtune.journal.")) {
      throw InputError("{}: this release cannot read {}; upgrade ptxtune, or remove the file", origin,
                       bytes.substr(0, std::min<std::size_t>(bytes.find('\n'), 32)));
    }
    throw InputError("{}: the file is not a ptxtune journal; move it, or choose another output", origin);
  }
  JournalContents contents{.whole_bytes = kJournalHeader.size()};
  for (const std::string_view line : whole_lines(bytes.substr(kJournalHeader.size()))) {
    contents.whole_bytes += line.size() + 1;
    const std::string_view json = line.substr(std::min(kSumDigits + 1, line.size()));
    if (line.substr(0, kSumDigits) == hex64(hash64(json))) {
      contents.verdicts.push_back(verdict_from_json(parse_json(json, origin), origin));
    } else {
      log::debug("{}: skipping a damaged record before byte {}", origin, contents.whole_bytes);
    }
  }
  return contents;
}

std::vector<Verdict> Journal::recover() {
  JournalContents contents = parse_journal(read_file(path(), kMaxTableBytes), path().string());
  truncate(contents.whole_bytes > kJournalHeader.size() ? contents.whole_bytes : 0);
  return std::move(contents.verdicts);
}

void Journal::append(const Verdict& verdict) {
  write(std::string(empty() ? kJournalHeader : "") + journal_line(verdict));
}

}  // namespace ptxtune::supervisor
