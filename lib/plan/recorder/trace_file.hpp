#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "recording/trace.hpp"

namespace ptxtune::recorder {

/// What this process writes to the recording's folder. A process that launches nothing writes nothing.
class TraceFile {
 public:
  explicit TraceFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void add(const recording::Event& event);
  /// Once for each text.
  void add_obstacle(const std::string& what);
  /// From now on, events reach the disk.
  void begin();
  void flush();

  static std::string digest_of(std::string_view bytes);
  /// Unless another recording has.
  void save_contents(const std::string& digest, std::string_view bytes) const;
  void save_module(std::uint32_t module, std::string_view image) const;

 private:
  void append(const std::string& name, std::string_view bytes) const;

  std::filesystem::path folder_;
  std::uint64_t process_ = 0;
  std::string pending_;
  std::set<std::string> obstacles_;
};

}  // namespace ptxtune::recorder
