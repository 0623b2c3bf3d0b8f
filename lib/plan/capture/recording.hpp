#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "recording/trace.hpp"

/// Runs a program under the recorder, and makes launches and buffers of what that saw.
namespace ptxtune::capture {

using recording::MemoryId;

/// The members are those of recording/trace.hpp's variables.
struct Request {
  bool times = false;
  bool code = false;
  std::optional<std::uint8_t> fresh_byte;
  bool outputs = false;
  bool results = false;
  std::vector<recording::Scene> scenes;
  std::string entry;
  std::uint64_t launches_to_pass = 0;
};

/// Makes the folder, and gives what the program's environment needs. Throws MachineError without the recorder.
std::map<std::string, std::string> prepare_recording(const Request& request, const std::filesystem::path& folder);

/// Counts the files that a command names among this process's inputs, since a recording holds what they do.
void note_files_named_in(const std::vector<std::string>& command, const std::filesystem::path& folder);

struct RecordedScene {
  std::vector<std::variant<recording::Launch, recording::Fill, recording::Snapshot>> events;
  std::optional<MemoryId> read_at_end;  ///< By the copy that ended it.
  std::size_t allocations = 0;          ///< Made before it began.
};

/// What one process did.
struct Trace {
  std::filesystem::path folder;
  std::uint64_t process = 0;
  std::vector<recording::Kernel> kernels;
  std::vector<std::string> stems;  ///< By kernel.
  std::map<MemoryId, recording::Memory> memories;
  std::vector<recording::Launch> launches;
  std::vector<recording::Time> times;                 ///< A kernel may have several.
  std::multimap<std::size_t, recording::Read> reads;  ///< By the number of launches before them.
  std::vector<recording::Result> results;
  std::vector<RecordedScene> scenes;  ///< Those that were finished.
  std::vector<std::string> obstacles;

  [[nodiscard]] std::string image(std::uint32_t module) const;
  [[nodiscard]] std::string contents(const std::string& digest) const;
};

/// One for each process that launched something.
std::vector<Trace> read_traces(const std::filesystem::path& folder);

}  // namespace ptxtune::capture
