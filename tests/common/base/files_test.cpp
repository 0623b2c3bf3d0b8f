#include "base/files.hpp"

#include <cerrno>
#include <fstream>

#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

TEST(Files, WritingReplacesTheFileAndLeavesNothingElse) {
  const test::TempDir folder;
  const fs::path path = folder / "new földer/file";
  write_file(path, "old");
  std::ifstream earlier_reader(path);
  write_file(path, "new", Durability::kSynced);
  std::string seen;
  earlier_reader >> seen;
  EXPECT_EQ(seen, "old");
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST(Files, WritingThroughALinkKeepsTheLink) {
  const test::TempDir folder;
  const std::string target = folder.write("target", "old");
  fs::create_symlink(target, folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(target), "new");
}

TEST(Files, AFailedWriteLeavesNoDraft) {
  const test::TempDir folder;
  folder.write("taken/inside", "");
  EXPECT_THAT(input_error_of([&] { write_file(folder / "taken", "x"); }), HasSubstr("taken: cannot write"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AFullDiskIsTheMachinesFaultAndAMissingFileTheUsers) {
  EXPECT_THROW(throw_file_error("write", "file", ENOSPC), MachineError);
  const test::TempDir folder;
  EXPECT_THAT(input_error_of([&] { read_file(folder / "absent"); }), HasSubstr("absent: cannot read: No such file"));
  EXPECT_THAT(input_error_of([&] { read_file(folder.write("four", "1234"), 3); }), HasSubstr("limit of 3 bytes"));
}

}  // namespace
}  // namespace ptxtune
