#include <sys/socket.h>

#include <array>
#include <csignal>
#include <set>
#include <utility>

#include <algorithm>
#include "driver/device.hpp"
#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

/// `ptxtune serve`, as a program would use it.
class Server {
 public:
  explicit Server(const Environment& environment = {}) : Server(socket_pair(), environment) {}

  /// The events up to and with the next of this kind.
  std::vector<Json> events_until(std::string_view kind) {
    std::vector<Json> events;
    while (events.empty() || events.back().at("event") != kind) {
      std::string line;
      for (char next = 0; next != '\n'; line += next) {
        if (::read(socket_.get(), &next, 1) != 1) throw std::runtime_error("the server has gone");
      }
      events.push_back(parse_json(line, "an event"));
    }
    return events;
  }

  void say(const std::string& line) { write_all(socket_.get(), line + "\n"); }
  std::vector<Json> ask(const std::string& line) {
    say(line);
    return events_until("done");
  }
  std::vector<Json> tune(const std::vector<std::string>& arguments) { return ask(compact_json({{"tune", arguments}})); }

  /// The processes that it has started, and those that they have, whose command line has this word.
  [[nodiscard]] std::set<pid_t> descendants(std::string_view word) const {
    std::map<pid_t, std::pair<pid_t, std::string>> all;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
      try {
        const pid_t pid = std::stoi(entry.path().filename());
        const std::string status = read_file(entry.path() / "stat");
        all[pid] = {std::stoi(status.substr(status.rfind(')') + 4)), read_file(entry.path() / "cmdline")};
      } catch (const std::exception&) {
        continue;
      }
    }
    std::set<pid_t> found;
    for (const auto& [pid, about] : all) {
      const auto& [parent, command] = about;
      const bool is_ours = parent == process_.pid() || (all.contains(parent) && all.at(parent).first == process_.pid());
      if (is_ours && command.find(word) != std::string::npos) found.insert(pid);
    }
    return found;
  }

  int end() {
    ::shutdown(socket_.get(), SHUT_WR);
    return process_.wait().code;
  }

 private:
  Server(std::pair<Fd, Fd> ends, const Environment& environment)
      : socket_(std::move(ends.first)), process_(command_on(ends.second, environment)) {}

  static Command command_on(const Fd& end, const Environment& environment) {
    Command command = program_command("ptxtune", {"serve"}, environment);
    command.descriptors = {{STDIN_FILENO, end.get()}, {STDOUT_FILENO, end.get()}};
    return command;
  }

  Fd socket_;
  Process process_;
};

class Serving : public TunedCase {
 protected:
  /// The statuses of a job that must end with a winner.
  std::vector<std::string> served(Server& server, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {folder / "spec.toml", "-o", folder / "out", "--jobs=1"});
    events = server.tune(flags);
    EXPECT_EQ(events.back(), (Json{{"event", "done"}, {"exit_code", 0}, {"results", folder / "out/verdicts.json"}}));
    return statuses();
  }

  std::vector<Json> events;
};

TEST_F(Serving, JobsShareTheProcessesAndNothingElse) {
  Server server;
  EXPECT_GT(server.events_until("ready").back().at("compile_timeout_s"), 0);
  write_kernel("[0, 1]", "y[i] = 2 * x[i];");
  EXPECT_THAT(served(server), ElementsAre(kOk, kOk));
  const std::set<pid_t> workers = server.descendants("--worker");
  const std::set<pid_t> compilers = server.descendants("compile-worker");
  EXPECT_THAT(workers, Not(IsEmpty()));
  EXPECT_EQ(compilers.size(), 1U);

  // The same names, files and folder. The first job's code, inputs or expected values would each show.
  write_kernel("[0, 1, 2]", "y[i] = (mode == 1 ? 2 : 3) * x[i];");
  append("[check]\nreference = { MODE = 0 }");
  EXPECT_THAT(served(server), ElementsAre(kOk, kWrong, kOk));
  EXPECT_THAT(server.descendants("--worker"), testing::IsSupersetOf(workers));
  EXPECT_EQ(server.descendants("compile-worker"), compilers);
  EXPECT_EQ(server.end(), 0);
}

TEST_F(Serving, EachCandidateIsAnEventWithItsMetrics) {
  Server server;
  write_kernel("[0, 1]", "y[i] = x[i] + mode;");
  append("[check]\nreference = { MODE = 0 }");
  served(server, {"--within=5"});
  std::map<std::string, Json> by_status;
  std::vector<std::string> warnings;
  for (const Json& event : events) {
    if (event.at("event") == "verdict") by_status[event.at("status")] = event;
    if (event.at("event") == "message" && event.at("level") == "warning") warnings.push_back(event.at("text"));
  }
  EXPECT_EQ(by_status.at(kOk).at("id"), at(0).id);
  EXPECT_GT(by_status.at(kOk).at("metrics").at("time_ms"), 0);
  EXPECT_EQ(by_status.at(kWrong).at("dims"), (Json{{"MODE", 1}}));
  EXPECT_EQ(by_status.at(kWrong).at("metrics"), Json::object());
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("this is a single problem"))) << "the runner's own";
}

TEST_F(Serving, ItsCallerCanStandInForACompileCommand) {
  Server server;
  EXPECT_EQ(server.ask(R"({"prepare": 0})").back().at("exit_code"), 0);
  write_kernel("[0]", "y[i] = x[i];");
  served(server);
  const Json candidate = parse_json(read_file(folder / "out/plan.json"), "the plan").at("candidates").at(0);
  fs::copy_file(folder.path() / "out" / candidate.at("ptx").get<std::string>(), folder / "k.ptx");
  write_kernel("[0, 1, 2]", "");
  replace(R"(source = "k.cu")", R"(command = "caller")");
  const std::string spec = read_file(folder / "spec.toml");
  folder.write("spec.toml", spec.substr(0, spec.find("[[launch]]")));
  EXPECT_THAT(refusal(), HasSubstr("only `ptxtune serve` has a caller"));

  server.say(compact_json({{"tune", {folder / "spec.toml", "-o", folder / "out", "--winner-only"}}}));
  for (int asked = 0; asked < 3; ++asked) {
    const Json question = server.events_until("question").back();
    const int mode = question.at("compile").at("dims").at("MODE");
    Json answer{{"ptx", "k.ptx"}, {"entry", candidate.at("entry")}, {"grid", 1},
                {"block", 128},   {"args", candidate.at("args")},   {"extra_ms", 1 - mode}};
    if (mode == 2) answer = {{"over_limit", "too large"}};
    answer["answer"] = question.at("question");
    server.say(compact_json(answer));
  }
  const Json done = server.events_until("done").back();
  ASSERT_EQ(done.at("exit_code"), 0) << done;
  EXPECT_THAT(statuses(), ElementsAre(kOk, kOk));
  EXPECT_NEAR(at(0).summary.value().median_ms - at(1).summary.value().median_ms, 1, 0.01);
  EXPECT_EQ(verdicts.best, at(1).id);
  EXPECT_EQ(verdicts.excluded.at(0).status, Exclusion::kOverLimit);
}

TEST_F(Serving, ABadJobCostsOnlyItself) {
  Server server;
  write_kernel("[0]", "y[i] = x[i];");
  const auto refusal_in = [](const std::vector<Json>& answer) {
    EXPECT_EQ(answer.back().at("exit_code"), 2);
    return answer.back().at("error").get<std::string>();
  };
  EXPECT_THAT(refusal_in(server.ask("tune spec.toml")), HasSubstr("request 1"));
  EXPECT_THAT(refusal_in(server.ask(R"({"tuen": []})")), HasSubstr("tune"));
  EXPECT_THAT(refusal_in(server.tune({folder / "spec.toml"})), HasSubstr("--output"));
  folder.write("taken/verdicts.json", "mine");
  EXPECT_THAT(refusal_in(server.tune({folder / "spec.toml", "-o", folder / "taken"})),
              HasSubstr("refusing to replace"));
  EXPECT_EQ(read_file(folder / "taken/verdicts.json"), "mine");
  EXPECT_THAT(served(server), ElementsAre(kOk));
}

TEST_F(Serving, ARunnerThatWasLostIsStartedAgain) {
  Server server;
  write_kernel("[0]", "y[i] = x[i];");
  served(server);
  const std::set<pid_t> runners = server.descendants("--feed");
  ASSERT_EQ(runners.size(), 1U);
  ::kill(*runners.begin(), SIGKILL);
  while (!server.descendants("--feed").empty()) ::usleep(10'000);
  server.ask("{}");  // By its answer, the tuner has seen the channel close.
  EXPECT_THAT(served(server, {"--fresh"}), ElementsAre(kOk));
}

TEST_F(Serving, PrivacyFollowsEachJobsOwnInputs) {
  Server server;
  write_kernel("[0]", "y[i] = x[i];");
  const auto others_may_read = [&](const char* file) {
    return (fs::status(folder / file).permissions() & fs::perms::others_read) != fs::perms::none;
  };
  if (!others_may_read("k.cu")) GTEST_SKIP() << "the umask keeps every file private";
  fs::permissions(folder / "k.cu", fs::perms::owner_read | fs::perms::owner_write);
  server.tune({folder / "spec.toml", "-o", folder / "private"});
  EXPECT_FALSE(others_may_read("private/verdicts.json"));
  fs::permissions(folder / "k.cu", fs::perms::others_read, fs::perm_options::add);
  served(server);
  EXPECT_TRUE(others_may_read("out/verdicts.json"));
}

TEST_F(Serving, TheToolkitsHeadersOfOneJobDoNotHideTheNextOnesOwn) {
  Server server;
  const std::string includes = "#include <cstdint>\n#include <cuda/std/version>\n";
  write_kernel("[0]", "y[i] = x[i];", includes);
  served(server, {"--compiler=nvrtc"});
  folder.write("own/cuda/std/version", "#define OWN_FACTOR 2\n");
  write_kernel("[0]", "y[i] = OWN_FACTOR * x[i];", includes);
  replace("[space.dims]", "options = [\"-isystem\", \"own\"]\n[space.dims]");
  EXPECT_THAT(served(server, {"--compiler=nvrtc"}), ElementsAre(kOk));
}

TEST_F(Serving, AJobGivesItsBuffersAndItsStacksBack) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver reserves no stacks";
  driver::Device device(0);
  device.open();
  Server server;
  const auto free_after_a_small_job = [&] {
    write_kernel("[0]", "y[i] = x[i];");
    served(server, {"--fresh"});
    return driver::Device::free_bytes();
  };
  free_after_a_small_job();
  const std::size_t before = free_after_a_small_job();
  write_kernel("[0]",
               "volatile float stack[4096];\nfor (int k = 0; k < 4096; ++k) stack[k] = x[i] + k;\ny[i] = stack[i];");
  replace("len = 128, role = \"scratch\"", "len = 300000000, role = \"scratch\"");
  served(server, {"--fresh"});
  EXPECT_GT(free_after_a_small_job() + (std::size_t{256} << 20U), before);
}

TEST_F(Serving, CandidatesThatAreLeftToOthersAreNoEvents) {
  Server server;
  write_kernel("[0, 1, 2]", "y[i] = x[i];");
  served(server, {"--shard=1/3"});
  EXPECT_EQ(std::ranges::count_if(events, [](const Json& event) { return event.at("event") == "verdict"; }), 1);
}

TEST_F(Serving, EachJobHasItsOwnCompiler) {
  Server server;
  write_kernel("[0]", "y[i] = x[i];");
  served(server, {"--compiler=nvrtc"});
  EXPECT_THAT(verdicts.compiler, HasSubstr("NVRTC"));
  served(server, {"--compiler=nvcc"});
  EXPECT_THAT(verdicts.compiler, HasSubstr("nvcc"));
}

}  // namespace
}  // namespace ptxtune::test
