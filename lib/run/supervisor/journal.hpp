#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/journal_file.hpp"
#include "formats/verdicts.hpp"

namespace ptxtune::supervisor {

/// A journal is this line, then a line for each verdict: 16 hex digits of hash64() of the rest, a space, and JSON.
inline constexpr std::string_view kJournalHeader = "ptxtune.journal.v1\n";

std::string journal_line(const Verdict& verdict);

struct JournalContents {
  std::vector<Verdict> verdicts;
  std::size_t whole_bytes = 0;  ///< What follows is a torn tail.
};

/// Skips damaged lines. Throws InputError when the bytes are not the start of a journal of this version.
JournalContents parse_journal(std::string_view bytes, std::string_view origin);

/// The record of finished verdicts. Holding it locks out other runs that have the same output.
class Journal : public JournalFile {
 public:
  using JournalFile::JournalFile;

  /// What earlier runs recorded, oldest first. Call it once, before appending.
  std::vector<Verdict> recover();
  void append(const Verdict& verdict);
};

}  // namespace ptxtune::supervisor
