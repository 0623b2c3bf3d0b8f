#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "spec/spec.hpp"

namespace ptxtune::spec {

/// Finds where a kernel's sources define its dimensions. Each source is read once, however many problems have it.
class KnobFinder {
 public:
  /// Fills in each source's `knobs`, and returns them all. A file that cannot be read has none, and planning says why.
  std::vector<Knob> fill_in(KernelSpec& kernel, const Spec& spec);

 private:
  std::map<std::string, std::shared_ptr<const std::vector<Knob>>> known_;
};

}  // namespace ptxtune::spec
