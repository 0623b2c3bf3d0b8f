#include "capture/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/channel.hpp"
#include "base/cuda_folders.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/text.hpp"
#include "input/message.hpp"
#include "recording/names.hpp"

namespace ptxtune::capture {
namespace {

/// In an installation's lib/ptxtune, or beside a program in its build folder.
fs::path recorder_library() {
  const fs::path programs = executable_path().parent_path();
  const fs::path installed = programs.parent_path() / "lib/ptxtune";
  for (const fs::path& folder : {programs, installed}) {
    if (fs::path library = folder / "libptxtune-recorder.so"; fs::exists(library)) return library;
  }
  throw MachineError("cannot find libptxtune-recorder.so in {}; keep lib/ beside the program's bin/",
                     installed.string());
}

class TraceReader {
 public:
  explicit TraceReader(Trace& trace) : trace_(trace) {}

  void operator()(recording::Memory& memory) {
    allocations_ += !recording::is_variable(memory.id) && !trace_.memories.contains(memory.id) ? 1 : 0;
    trace_.memories[memory.id] = memory;
  }
  void operator()(recording::Kernel& kernel) {
    trace_.stems.push_back(recording::stem_of(kernel.name));
    trace_.kernels.push_back(std::move(kernel));
  }
  void operator()(recording::Launch& launch) {
    if (scene_) scene_->events.emplace_back(launch);
    trace_.launches.push_back(std::move(launch));
  }
  void operator()(recording::Time& time) { trace_.times.push_back(std::move(time)); }
  void operator()(const recording::Read& read) {
    trace_.reads.emplace(trace_.launches.size(), read);
    if (scene_) scene_->read_at_end = read.memory;
  }
  void operator()(recording::Result& result) { trace_.results.push_back(std::move(result)); }
  void operator()(const recording::Fill& fill) { scene_.value().events.emplace_back(fill); }
  void operator()(recording::Snapshot& snapshot) { scene_.value().events.emplace_back(std::move(snapshot)); }
  void operator()(const recording::SceneBorder& border) {
    if (border.is_end) trace_.scenes.push_back(std::move(scene_.value()));
    scene_ = border.is_end ? std::nullopt : std::optional(RecordedScene{.allocations = allocations_});
  }
  void operator()(recording::Obstacle& obstacle) { trace_.obstacles.push_back(std::move(obstacle.what)); }

 private:
  Trace& trace_;
  std::optional<RecordedScene> scene_;
  std::size_t allocations_ = 0;
};

Trace read_trace(const fs::path& file) {
  Trace trace{.folder = file.parent_path(), .process = std::stoull(file.stem())};
  TraceReader reader(trace);
  FrameDecoder frames;
  read_chunks(file, [&](std::string_view chunk) {
    frames.feed(chunk);
    while (const std::optional<std::string> frame = frames.next()) {
      auto event = message::decode<recording::Event>(*frame);
      std::visit(reader, event);
    }
  });
  return trace;
}

}  // namespace

std::map<std::string, std::string> prepare_recording(const Request& request, const fs::path& folder) {
  fs::create_directories(folder);
  // LD_PRELOAD has no way to spell a blank, which a path may have.
  static const Fd file(::open(recorder_library().c_str(), O_RDONLY | O_CLOEXEC));
  const fs::path library = fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
  const char* const preloaded = std::getenv("LD_PRELOAD");
  std::map<std::string, std::string> environment{
      {"LD_PRELOAD", preloaded != nullptr ? fmt::format("{}:{}", preloaded, library.string()) : library.string()},
      {recording::kFolderVariable, folder}};
  if (request.times) {
    const cuda_folders::Paths cupti = cuda_folders::cupti_libraries();
    environment[recording::kTimesVariable] = cupti.empty() ? "" : cupti.front().string();
  }
  if (request.code) environment[recording::kCodeVariable] = "1";
  if (request.fresh_byte) environment[recording::kRepeatableVariable] = std::to_string(*request.fresh_byte);
  if (request.results) environment[recording::kResultsVariable] = "1";
  if (request.outputs) environment[recording::kOutputsVariable] = "1";
  for (const recording::Scene& scene : request.scenes)
    environment[recording::kScenesVariable] += fmt::format("{} {} {} ", scene.stretch, scene.first, scene.count);
  if (!request.entry.empty())
    environment[recording::kEntryVariable] = fmt::format("{} {}", request.launches_to_pass, request.entry);
  return environment;
}

void note_files_named_in(const std::vector<std::string>& command, const fs::path& folder) {
  for (const std::string& argument : command) {
    std::vector<std::string> words = split(argument, " \t<=\"'");
    words.push_back(argument);
    for (const std::string& word : words) {
      if (std::error_code no_path; fs::is_regular_file(folder / word, no_path)) note_input(folder / word);
    }
  }
}

std::string Trace::image(std::uint32_t module) const {
  return read_file(folder / recording::module_file(process, module));
}

std::string Trace::contents(const std::string& digest) const { return read_file(folder.parent_path() / digest); }

std::vector<Trace> read_traces(const fs::path& folder) {
  std::vector<Trace> traces;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".trace") traces.push_back(read_trace(entry.path()));
  }
  return traces;
}

}  // namespace ptxtune::capture
