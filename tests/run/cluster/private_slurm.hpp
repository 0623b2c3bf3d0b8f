#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::cluster {

/// Polls until the condition holds; false after two minutes.
bool eventually(const std::function<bool()>& condition);

/// A real Slurm of one node with two make-believe GPUs. Starting it moves this process into a network namespace of its
/// own, so that nothing here can reach, or be taken for, a cluster outside.
class PrivateSlurm {
 public:
  PrivateSlurm() = default;
  PrivateSlurm(const PrivateSlurm&) = delete;
  PrivateSlurm& operator=(const PrivateSlurm&) = delete;
  ~PrivateSlurm();

  /// Empty on success; else why this machine cannot host it.
  std::string start();

  /// What a client needs to find this cluster.
  [[nodiscard]] test::Environment environment() const;
  Captured run(std::vector<std::string> command) const;

 private:
  std::string enter_namespace();
  void write_configuration();
  void start_daemon(std::vector<std::string> command);

  test::TempDir folder_;
  std::list<Process> daemons_;
  bool is_up_ = false;
};

}  // namespace ptxtune::cluster
