#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formats/plan.hpp"
#include "support/paths.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// What one case left on the device.
struct DeviceRun {
  std::vector<u32> receipt;
  std::map<u32, Rows> permanents;
  Json profile;
};

/// Many schedules as the candidates of one plan, each with buffers of its own, for one start of the runner.
class Batch {
 public:
  /// Changes the buffers after the host's validation, as a fault in memory would.
  using Tamper = std::function<void(std::vector<Buffer>&)>;

  /// `config` need only say where it differs from small blocks and kernels that are not specialised.
  void add(const std::string& spec, const Config& config = {}, const Tamper& tamper = {});
  /// In the order added.
  std::vector<DeviceRun> run();
  /// Runs them, and compares each receipt and each permanent slot with the CPU reference's.
  std::vector<DeviceRun> expect_as_reference();

 private:
  struct Case {
    std::string spec;
    Config config;
    Schedule schedule;
  };

  void compile();

  test::TempDir dir_;
  Plan plan_;
  std::vector<Case> cases_;
};

/// The record that a table's buffer starts from.
Record& record_named(std::vector<Buffer>& buffers, const std::string& name);

/// The interpreter behind the fake driver gets the smaller size.
u32 sized(u32 fake, u32 real);

}  // namespace ptxtune::resident
