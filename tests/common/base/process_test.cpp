#include "base/process.hpp"

#include <csignal>

#include "base/files.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Process, CapturesBothStreamsAndTheExitCode) {
  const test::TempDir folder;
  folder.write("here", "out ");
  const Captured run =
      run_captured({.argv = {"sh", "-c", R"(cat here; echo "$0" "$WORD"; echo err >&2; exit 7)", "a  *"},
                    .environment = {{"WORD", "given"}},
                    .folder = folder.path()});
  EXPECT_EQ(run.out, "out a  * given\n");
  EXPECT_EQ(run.err, "err\n");
  EXPECT_EQ(run.status.code, 7);
}

TEST(Process, OutputLargerThanAPipeDoesNotBlock) {
  const Captured run = run_captured({.argv = {"sh", "-c", "head -c 300000 /dev/zero >&2; head -c 300000 /dev/zero"}});
  EXPECT_EQ(run.out.size() + run.err.size(), 600'000);
}

TEST(Process, ASignalIsNotAnExitCode) {
  Process child({.argv = {"sleep", "30"}});
  EXPECT_FALSE(child.wait_for(std::chrono::milliseconds(20)));
  child.signal(SIGKILL);
  const ExitStatus status = child.wait();
  EXPECT_EQ(status.signal, SIGKILL);
  EXPECT_EQ(status.code, -1);
}

TEST(Process, TheChildGoesWithItsOwner) {
  const pid_t pid = Process({.argv = {"sleep", "30"}}).pid();
  EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", pid)));
}

TEST(Process, AMissingProgramIsAMachineError) { EXPECT_THROW(Process({.argv = {"./no-such-program"}}), MachineError); }

TEST(Process, PassesDescriptorsUnderTheirNewNumbers) {
  const Fd file = memory_file("test");
  EXPECT_EQ(Process({.argv = {"sh", "-c", "echo hello >&7"}, .descriptors = {{7, file.get()}}}).wait().code, 0);
  EXPECT_EQ(read_file(descriptor_path(file.get())), "hello\n");
}

}  // namespace
}  // namespace ptxtune
