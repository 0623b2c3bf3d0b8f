#pragma once

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "ptxtune/spec_flags.hpp"
#include "tuner/tuner.hpp"

namespace ptxtune::app {

/// A job as `tune` and `serve` take it.
struct TuneFlags {
  SpecFlags spec;
  std::string replay;
  std::vector<std::string> from;
  std::optional<std::string> strategy;
  tune::Options options;
};

/// `flags` must outlive the parse, after which `parsed` is called.
void add_tune_flags(
    CLI::App& command, TuneFlags& flags, std::function<void()> parsed = [] {});

tune::Tuned run_job(tune::Tuner& tuner, TuneFlags& flags);

}  // namespace ptxtune::app
