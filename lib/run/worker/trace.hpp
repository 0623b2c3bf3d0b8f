#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formats/plan.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// A candidate's trace from one checking run.
class Trace {
 public:
  /// Gives the bytes of `count` consecutive values on the device.
  using Reader = std::function<std::string(const DeviceValue& first, std::uint32_t count)>;

  Trace(const std::vector<TraceField>& fields, const std::vector<Launch>& launches,
        const std::vector<StepObservation>& steps, const Reader& read);

  /// Null when there are no fields.
  [[nodiscard]] const Json& json() const { return json_; }
  /// Throws a Rejection if it cannot be worked out.
  [[nodiscard]] bool holds(const Condition& condition, const Constants& sizes) const;
  /// Throws a Rejection for the first condition that does not hold.
  void require(const std::vector<Condition>& conditions, const Constants& sizes) const;

 private:
  /// Makes the value known to conditions, and returns it as it is shown.
  Json note(const std::string& path, const Json& value, const std::map<std::int64_t, std::string>& names);

  Json json_;
  Config values_;
  std::map<std::string, std::string> shown_;
};

}  // namespace ptxtune::worker
