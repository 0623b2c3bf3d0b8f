#include "supervisor/journal.hpp"

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "supervisor/store.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune::supervisor {
namespace {

using testing::HasSubstr;

Verdict finished(const std::string& name) {
  return {.id = name, .status = Status::kFault, .detail = "line one\nline two", .key = "key of " + name};
}

std::string journal_of(const std::vector<Verdict>& verdicts) {
  std::string bytes(kJournalHeader);
  for (const Verdict& verdict : verdicts) bytes += journal_line(verdict);
  return bytes;
}

TEST(Journal, CutAtAnyByteKeepsTheWholeRecordsAndGoesOn) {
  const std::string bytes = journal_of({finished("a"), finished("b")});
  const test::TempDir folder;
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    const std::string path = folder.write("journal", bytes.substr(0, cut));
    std::vector<Verdict> expected;
    if (cut >= journal_of({finished("a")}).size()) expected.push_back(finished("a"));
    if (cut == bytes.size()) expected.push_back(finished("b"));
    Journal journal(path);
    ASSERT_EQ(journal.recover(), expected) << cut;
    journal.append(finished("c"));
    expected.push_back(finished("c"));
    ASSERT_EQ(read_file(path), journal_of(expected)) << cut;
  }
}

TEST(Journal, ADamagedByteCostsAtMostItsNeighbouringRecords) {
  const std::vector<Verdict> all{finished("a"), finished("b"), finished("c"), finished("d")};
  test::expect_property([&](char byte) {
    std::string bytes = journal_of(all);
    bytes[*rc::gen::resize(100, rc::gen::inRange(kJournalHeader.size(), bytes.size()))] = byte;
    const std::vector<Verdict> kept = parse_journal(bytes, "journal").verdicts;
    RC_ASSERT(kept.size() >= 2U);
    for (const Verdict& verdict : kept) RC_ASSERT(std::count(all.begin(), all.end(), verdict) == 1);
  });
}

TEST(Journal, RefusesOtherFilesAndNewerVersions) {
  EXPECT_THAT(test::input_error_of([] { parse_journal("my notes\n", "j"); }), HasSubstr("not a ptxtune journal"));
  EXPECT_THAT(test::input_error_of([] { parse_journal("ptxtune.journal.v2\n", "j"); }),
              HasSubstr("ptxtune.journal.v2"));
  EXPECT_TRUE(parse_journal(std::string(100, '\0'), "j").verdicts.empty());
}

TEST(Journal, TheStoredSampleOpensWhole) {
  const std::string bytes = read_file(test::source_dir() / "tests/samples/journal.v1");
  const JournalContents contents = parse_journal(bytes, "journal.v1");
  EXPECT_EQ(contents.whole_bytes, bytes.size());
  ASSERT_EQ(contents.verdicts.size(), 2U);
  EXPECT_EQ(contents.verdicts[0].status, Status::kOk);
  EXPECT_EQ(contents.verdicts[0].times_ms.size(), 5U);
  EXPECT_EQ(contents.verdicts[1].key.size(), 32U);
}

TEST(Store, KeepsVerdictsThatAnInterruptedRunNeverAskedFor) {
  const test::TempDir folder;
  const Verdicts header{.kernel = "k"};
  write_verdicts(folder / "v.json", {.kernel = "k", .complete = true, .candidates = {finished("a"), finished("b")}});
  {
    Store store(folder / "v.json", header, false);
    store.begin(header);
    store.finish({.kernel = "k", .candidates = {store.take("key of a").value()}});
  }
  Store store(folder / "v.json", header, false);
  EXPECT_EQ(store.take("key of a"), finished("a"));
  EXPECT_EQ(store.take("key of b"), finished("b"));
}

TEST(Store, AFreshRunDiscardsNothingUntilItBegins) {
  const test::TempDir folder;
  const Verdicts header{.kernel = "k"};
  const std::string journal = folder.write("v.json.journal", journal_of({finished("a")}));
  { const Store never_begun(folder / "v.json", header, true); }
  EXPECT_EQ(read_file(journal), journal_of({finished("a")}));
  Store store(folder / "v.json", header, true);
  store.begin(header);
  EXPECT_EQ(store.take("key of a"), std::nullopt);
}

TEST(Store, RefusesASecondWriterAndAnotherShardsFile) {
  const test::TempDir folder;
  write_verdicts(folder / "v.json", {.kernel = "k", .shard = Shard{0, 2}});
  const auto open_as = [&](Shard shard) {
    return [&, shard] { Store(folder / "v.json", {.kernel = "k", .shard = shard}, false); };
  };
  EXPECT_THAT(test::input_error_of(open_as({1, 2})), HasSubstr("shard 0/2"));
  EXPECT_FALSE(fs::exists(folder / "v.json.journal"));
  const Store first(folder / "v.json", {.kernel = "k", .shard = Shard{0, 2}}, false);
  EXPECT_THAT(test::input_error_of(open_as({0, 2})), HasSubstr("another run"));
}

}  // namespace
}  // namespace ptxtune::supervisor
