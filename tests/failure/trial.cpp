#include "failure/trial.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

constexpr std::uint32_t kBlockThreads = 128;

Launch launch_of(std::string ptx, const std::string& entry, std::vector<Arg> args) {
  return {.ptx = std::move(ptx),
          .entry = entry,
          .grid = {kElements / kBlockThreads, 1, 1},
          .block = {kBlockThreads, 1, 1},
          .args = std::move(args)};
}

}  // namespace

std::string_view mischief_ptx() {
  return
#include "mischief.inc"
      ;
}

std::string_view features_ptx() {
  return
#include "features.inc"
      ;
}

ScalarArg i32(std::int64_t value) { return {ElementType::kI32, to_bits(ElementType::kI32, value)}; }

Words Outcome::statuses() const {
  Words words;
  for (const Verdict& verdict : verdicts.candidates) words.emplace_back(name_of(verdict.status));
  return words;
}

std::vector<std::size_t> Outcome::leaders() const {
  if (!verdicts.best) return {};
  const auto place = [&](const std::string& id) { return find_verdict(verdicts, id) - verdicts.candidates.data(); };
  std::vector<std::size_t> places(1, place(*verdicts.best));
  for (const std::string& id : verdicts.ties) places.push_back(place(id));
  return places;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

Trial::Trial() {
  plan.kernel = "trial";
  plan.measure.warmup = 2;
  plan.measure.repeats = 12;
  plan.buffers = {{"out", ElementType::kF32, kElements, Role::kOut},
                  {"in", ElementType::kF32, kElements, Role::kIn, IotaInit{}}};
  plan.checks = {ValuesCheck{.buffer = "out", .file = "expected.bin"}};
  std::vector<float> doubles(kElements);
  for (int i = 0; i < kElements; ++i) doubles[i] = static_cast<float>(2 * i);
  expect_values(doubles);
  folder.write("mischief.ptx", mischief_ptx());
  folder.write("features.ptx", features_ptx());
}

Candidate& Trial::add(const std::string& entry, unsigned ns) {
  Candidate& candidate =
      add_feature(entry, {BufferArg{"out"}, BufferArg{"in"}, i32(kElements), ScalarArg{ElementType::kU32, ns}});
  candidate.launches[0].ptx = "mischief.ptx";
  return candidate;
}

Candidate& Trial::add_feature(const std::string& entry, std::vector<Arg> args) {
  const Config dims{{"N", static_cast<std::int64_t>(plan.candidates.size())}};
  return plan.candidates.emplace_back(Candidate{.id = config_id(plan.kernel, dims),
                                                .dims = dims,
                                                .warmup = plan.measure.warmup,
                                                .repeats = plan.measure.repeats,
                                                .launches = {launch_of("features.ptx", entry, std::move(args))}});
}

void Trial::add_all(const Words& entries) {
  for (const std::string& entry : entries) add(entry);
}

Buffer& Trial::buffer(std::string_view name) {
  return *std::find_if(plan.buffers.begin(), plan.buffers.end(), [&](const Buffer& one) { return one.name == name; });
}

void Trial::use_reference(const Candidate& candidate) {
  check().file.clear();
  plan.reference = Reference{.candidate = candidate};
}

Environment Trial::surroundings(Environment environment) const {
  environment.emplace("FAKE_CUDA_LOG", folder / "driver.log");
  return environment;
}

Command Trial::command(const Flags& flags, Environment environment) {
  folder.write("plan.json", format_plan(plan));
  Flags arguments{folder / "plan.json", "-o", output};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return program_command("ptxtune-runner", arguments, surroundings(std::move(environment)));
}

Outcome Trial::run(const Flags& flags, Environment environment) {
  return run_command(command(flags, std::move(environment)));
}

Outcome Trial::run_as_written(const Flags& flags, Environment environment) {
  const std::string written = read_file(folder / "plan.json");
  const Command made = command(flags, std::move(environment));
  folder.write("plan.json", written);
  return run_command(made);
}

Outcome Trial::run_command(const Command& command) {
  fs::remove(folder / "driver.log");
  Outcome outcome{run_captured(command)};
  EXPECT_EQ(outcome.status.signal, 0) << outcome.err;
  if (outcome.status.code != 2 && fs::is_regular_file(output)) {
    EXPECT_EQ(verdicts_violations(read_file(output)), "");
    outcome.verdicts = read_verdicts(output);
  }
  return outcome;
}

std::unique_ptr<Process> Trial::start(Command command) {
  const Fd sink = memory_file("output");
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) command.descriptors[stream] = sink.get();
  return std::make_unique<Process>(command);
}

std::size_t Trial::logged(std::string_view words) const {
  std::ifstream log(folder / "driver.log");
  std::size_t count = 0;
  for (std::string line; std::getline(log, line);) {
    if ((line + ' ').find(fmt::format(" {} ", words)) != std::string::npos) ++count;
  }
  return count;
}

std::size_t Trial::timed_launches(const std::string& entry) const {
  std::ifstream log(folder / "driver.log");
  std::size_t checked = 0;
  bool follows_entry = false;
  for (std::string line; std::getline(log, line);) {
    line += ' ';
    if (line.find(" launch ") == std::string::npos) continue;
    if (follows_entry && line.find(" launch inspect ") != std::string::npos) ++checked;
    follows_entry = line.find(" launch " + entry + ' ') != std::string::npos;
  }
  return logged("launch " + entry) - checked;
}

pid_t Trial::first_to_log(std::string_view words) const {
  const std::string log = read_file(folder / "driver.log");
  return std::atoi(&log.at(log.rfind('\n', log.find(words)) + 1));
}

std::vector<pid_t> Trial::processes() const {
  std::vector<pid_t> found;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    std::string name;
    if (pid == 0 || !(std::ifstream(entry.path() / "comm") >> name) || !name.starts_with("ptxtune")) continue;
    std::ifstream environment(entry.path() / "environ");
    for (std::string variable; std::getline(environment, variable, '\0');) {
      if (variable == "FAKE_CUDA_LOG=" + folder / "driver.log") found.push_back(pid);
    }
  }
  return found;
}

bool Trial::all_processes_end() const {
  return eventually([&] { return processes().empty(); });
}

void FakeTrial::SetUp() {
  if (on_real_gpu()) GTEST_SKIP() << "needs the fake driver";
}

Outcome FakeTrial::run_with_pause(const std::string& trigger, const std::function<void()>& meanwhile,
                                  const Flags& flags, Environment environment) {
  const std::string marker = folder.write("paused", "");
  environment.insert({{"FAKE_CUDA_PAUSE", trigger}, {"FAKE_CUDA_WHEN", marker}});
  const Command paused = command(flags, std::move(environment));
  fs::remove(folder / "driver.log");
  const std::jthread intruder([&] {
    if (eventually([&] { return logged("pause") > 0; })) meanwhile();
    fs::remove(marker);
  });
  Outcome outcome = run_command(paused);
  EXPECT_GT(logged("pause"), 0) << trigger << " was never met";
  return outcome;
}

}  // namespace ptxtune::test
