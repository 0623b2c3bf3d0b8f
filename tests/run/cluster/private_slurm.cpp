#include "private_slurm.hpp"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

#include "base/files.hpp"

namespace ptxtune::cluster {
namespace {

constexpr std::string_view kHost = "testnode";

constexpr std::string_view kSlurmConf = R"(ClusterName=test
SlurmctldHost=testnode(10.77.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=5
MessageTimeout=60
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=testnode NodeAddr=10.77.0.1 CPUs=2 Gres=gpu:2
PartitionName=gpus Nodes=testnode State=UP
)";

/// Daemons are in a folder that is not on everyone's PATH. Empty when the program is not installed.
std::string system_program(const std::string& name) {
  for (const char* folder : {"/usr/sbin/", "/usr/bin/", "/sbin/", "/bin/"}) {
    if (fs::exists(folder + name)) return folder + name;
  }
  return {};
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return true;
}

PrivateSlurm::~PrivateSlurm() {
  if (!is_up_) return;
  // Jobs are not children of the daemons, so they must end first.
  run({"scancel", "--partition=gpus"});
  eventually([&] { return run({"squeue", "--noheader"}).out.empty(); });
}

test::Environment PrivateSlurm::environment() const {
  return {{"SLURM_CONF", folder_ / "slurm.conf"}, {"SBATCH_PARTITION", "gpus"}};
}

Captured PrivateSlurm::run(std::vector<std::string> command) const {
  return run_captured({.argv = std::move(command), .environment = environment()});
}

std::string PrivateSlurm::enter_namespace() {
  if (::geteuid() != 0 || ::unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0 ||
      ::sethostname(kHost.data(), kHost.size()) != 0) {
    return "making a network namespace needs root";
  }
  // Slurm resolves no address at all unless the machine has one that is not loopback.
  const Captured network = run({system_program("ip"), "-batch",
                                folder_.write("network",
                                              "link set lo up\nlink add near type veth peer name far\n"
                                              "address add 10.77.0.1/24 dev near\n"
                                              "link set near up\nlink set far up\n")});
  return network.status.code == 0 ? "" : "cannot make a veth pair: " + network.err;
}

void PrivateSlurm::write_configuration() {
  std::string key;
  for (std::random_device random; key.size() < 64;) key += std::to_string(random());
  fs::permissions(folder_.write("munge.key", key), fs::perms::owner_read);
  folder_.write("slurm.conf", fmt::format(kSlurmConf, folder_.path().string()));
  folder_.write("gres.conf", "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n");
  for (const char* name : {"state", "spool"}) fs::create_directory(folder_ / name);
}

void PrivateSlurm::start_daemon(std::vector<std::string> command) {
  const Fd log(::open((folder_ / "daemons.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  command[0] = system_program(command[0]);
  daemons_.emplace_front(Command{.argv = std::move(command),
                                 .environment = environment(),
                                 .descriptors = {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}}});
}

std::string PrivateSlurm::start() {
  for (const char* name : {"slurmctld", "slurmd", "sbatch", "munged", "ip"}) {
    if (system_program(name).empty()) return fmt::format("{} is not installed", name);
  }
  if (std::string why = enter_namespace(); !why.empty()) return why;
  write_configuration();
  const auto one_died = [&] {
    return std::any_of(daemons_.begin(), daemons_.end(),
                       [](Process& daemon) { return daemon.wait_for({}).has_value(); });
  };
  start_daemon({"munged", "--foreground", "--force", "--socket=" + folder_ / "munge.socket",
                "--key-file=" + folder_ / "munge.key", "--pid-file=" + folder_ / "munge.pid",
                "--seed-file=" + folder_ / "munge.seed"});
  eventually([&] { return one_died() || fs::exists(folder_ / "munge.socket"); });
  start_daemon({"slurmctld", "-D"});
  start_daemon({"slurmd", "-D"});
  eventually([&] { return one_died() || (is_up_ = run({"sinfo", "--noheader", "--format=%t"}).out == "idle\n"); });
  return is_up_ ? "" : "Slurm does not start here:\n" + read_file(folder_ / "daemons.log");
}

}  // namespace ptxtune::cluster
