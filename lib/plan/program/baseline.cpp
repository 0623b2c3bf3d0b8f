#include "program/baseline.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "spec/checks.hpp"

namespace ptxtune::program {
namespace {

using capture::MemoryId;
using capture::Part;

/// Every launch of a scene, in order.
template <typename Scene>
auto launches_in(Scene& scene) {
  std::vector<decltype(std::get_if<recording::Launch>(&scene.events.front()))> launches;
  for (auto& event : scene.events) {
    if (auto* launch = std::get_if<recording::Launch>(&event)) launches.push_back(launch);
  }
  return launches;
}

/// A variable that no launch points to is set from its buffer, which stays as it is.
std::uint64_t extent_of_reads(const capture::Trace& trace, MemoryId memory) {
  std::uint64_t extent = 0;
  for (const auto& [launches, read] : trace.reads)
    extent = read.memory == memory ? std::max(extent, read.offset + read.bytes) : extent;
  return extent;
}

/// True where every run reads as much of it, or of the memory that takes its place there.
bool is_read_alike(const Baseline::Sources& runs, MemoryId memory) {
  const std::uint64_t extent = extent_of_reads(runs.written.trace, memory);
  return std::ranges::all_of(runs.others, [&](const Survey* other) {
    if (const std::uint64_t own = extent_of_reads(other->trace, memory); own > 0) return own == extent;
    return std::ranges::any_of(other->trace.reads,
                               [&](const auto& read) { return read.second.offset + read.second.bytes == extent; });
  });
}

}  // namespace

Baseline::Baseline(Sources sources, capture::Trace trace) : from_(std::move(sources)), trace_(std::move(trace)) {
  capture::KernelCode code(trace_, from_.gpu);
  for (std::size_t scene = 0; scene < from_.script.size(); ++scene)
    takes_.emplace_back(trace_, trace_.scenes[scene], code, suffix_of(scene)).settle_output_types();
  take_settings();
  for (std::size_t scene = 0; scene < takes_.size(); ++scene) settle_roles(scene);
  if (std::ranges::none_of(roles_, [](const auto& role) { return role.second == Role::kInout; })) {
    throw InputError(
        "the first launches of {} change no memory that can be compared, so no wrong answer would be seen; "
        "give the program other arguments, or name another kernel with --entry",
        from_.written.stem(from_.script.front().begin));
  }
}

std::string Baseline::suffix_of(std::size_t scene) const { return scene == 0 ? "" : fmt::format("-in-{}", scene + 1); }

void Baseline::take_settings() {
  const auto named = [&](const std::string& name, const spec::Place& place) -> Part& {
    std::vector<std::string> names;
    for (capture::Take& take : takes_) {
      for (Part& part : take.parts) {
        if (names.emplace_back(part.name) == name) return part;
      }
    }
    place.fail("no recorded buffer is called '{}'{}", name, advice(name, names));
  };
  for (const spec::Node& name : from_.program.scratch) roles_[named(name.string(), name.place).name] = Role::kScratch;
  for (const spec::Node& type : from_.program.types)
    named(type.key, type.key_place).type = parse_element_type(type.string());
}

/// The parts whose contents matter after the scene. The rest only pass from one of its launches to the next, or are
/// sized by a knob and never leave the GPU.
std::set<std::string> Baseline::observed_in(std::size_t scene) const {
  const ScriptedScene& own = from_.script[scene];
  const Survey& written = from_.written;
  std::set<std::tuple<MemoryId, std::string, std::uint64_t>> uses;
  std::set<MemoryId> used_otherwise;
  for (const auto& [launches, read] : written.trace.reads) used_otherwise.insert(read.memory);
  for (std::size_t i = own.begin; i < written.trace.launches.size(); ++i) {
    for (const recording::Pointer& pointer : written.trace.launches[i].pointers) {
      if (i < own.end) uses.emplace(pointer.memory, written.stem(i), pointer.at);
      if (!uses.contains({pointer.memory, written.stem(i), pointer.at})) used_otherwise.insert(pointer.memory);
    }
  }
  std::set<std::string> names;
  for (const Part& part : takes_[scene].parts) {
    const auto has_same_size = [&](const Survey* other) {
      const auto same = other->trace.memories.find(part.memory.id);
      return same != other->trace.memories.end() && same->second.bytes == part.memory.bytes;
    };
    if (used_otherwise.contains(part.memory.id) || part.memory.host_sees ||
        (part.takers <= (own.leading > 0 ? 2 : 1) && !own.is_whole() &&
         std::ranges::all_of(from_.others, has_same_size))) {
      names.insert(part.name);
    }
  }
  return names;
}

/// True for memory that other kernels work on further in a later scene, whose outputs then answer for it: where the
/// host has not read it in between, or has read so much as the knobs decide.
bool Baseline::is_passed_on(std::size_t scene, const Part& part) const {
  const capture::Trace& written = from_.written.trace;
  for (std::size_t later = scene + 1; later < takes_.size(); ++later) {
    const auto same =
        std::ranges::find(takes_[later].parts, part.memory.id, [](const Part& one) { return one.memory.id; });
    if (same == takes_[later].parts.end()) continue;
    if (same->kernel == part.kernel) return false;
    const bool is_read = std::any_of(written.reads.lower_bound(from_.script[scene].end),
                                     written.reads.upper_bound(from_.script[later].begin),
                                     [&](const auto& read) { return read.second.memory == part.memory.id; });
    return is_read ? !is_read_alike(from_, part.memory.id)
                   : same->has_changed() && same->before.digest == part.after.value().digest;
  }
  return false;
}

/// Where the host only ever reads the start, and no later kernel takes it, the rest may be a configuration's own.
std::uint64_t Baseline::bytes_that_count(std::size_t scene, const Part& part) const {
  const capture::Trace& written = from_.written.trace;
  const ScriptedScene& own = from_.script[scene];
  const std::uint64_t read = extent_of_reads(written, part.memory.id);
  const bool is_read_next = std::any_of(written.reads.lower_bound(own.end),
                                        written.reads.upper_bound(from_.written.starts[own.where.stretch + 1]),
                                        [&](const auto& one) { return one.second.memory == part.memory.id; });
  return is_read_next && read > 0 && read % size_of(part.element_type()) == 0 && is_read_alike(from_, part.memory.id)
             ? read
             : part.memory.bytes;
}

ResultRules Baseline::result_rules() const {
  ResultRules rules{.check = from_.program.check};
  for (const capture::Take& take : takes_) {
    for (const Part& part : take.parts) {
      if (part.type) rules.types.emplace(part.memory.id, *part.type);
      const auto names_it = [&](const spec::Node& name) { return name.string() == part.name; };
      if (std::ranges::any_of(from_.program.scratch, names_it) || !part.pointers().empty())
        rules.unchecked.insert(part.memory.id);
    }
  }
  return rules;
}

void Baseline::settle_roles(std::size_t scene) {
  const std::vector<Part>& parts = takes_[scene].parts;
  const std::set<std::string> observed = observed_in(scene);
  const bool shows_any =
      std::ranges::any_of(parts, [&](const Part& part) { return part.is_written() && observed.contains(part.name); });
  for (const Part& part : parts) {
    const bool is_output =
        (observed.contains(part.name) || !shows_any) && part.pointers().empty() && !is_passed_on(scene, part);
    roles_.emplace(part.name, !part.is_written() ? Role::kIn : is_output ? Role::kInout : Role::kScratch);
  }
}

Plan Baseline::shared(const capture::Store& store, const StoreData& store_bytes) const {
  Plan plan;
  plan.recorded = true;
  for (std::size_t scene = 0; scene < takes_.size(); ++scene) {
    for (const Part& part : takes_[scene].parts) {
      if (plan.buffers.emplace_back(takes_[scene].buffer_of(part, roles_.at(part.name), store)).role != Role::kInout)
        continue;
      const ElementType type = part.element_type();
      ValuesCheck check{.buffer = part.name,
                        .tolerance = spec::tolerance_of(type, {}, from_.program.check, is_float(type))};
      check.tolerance.equal_nan = true;  // What the program leaves is right, also where it never wrote.
      const std::uint64_t bytes = bytes_that_count(scene, part);
      check.file = store_bytes(part.name + ".expected.bin",
                               std::string_view(trace_.contents(part.after.value().digest)).substr(0, bytes));
      const auto is_longer = [&](const Survey* other) {
        const auto same = other->trace.memories.find(part.memory.id);
        return same != other->trace.memories.end() && same->second.bytes > bytes;
      };
      if (bytes < part.memory.bytes ||
          (bytes == extent_of_reads(from_.written.trace, part.memory.id) && is_read_alike(from_, part.memory.id) &&
           std::ranges::any_of(from_.others, is_longer))) {
        check.count = {.buffer = count_buffer_of(part.name), .type = ElementType::kU64};
        plan.buffers.push_back(
            {check.count->buffer, ElementType::kU64, std::int64_t{1}, Role::kIn, FillInit{bytes / size_of(type)}});
      }
      plan.checks.emplace_back(std::move(check));
    }
  }
  return plan;
}

/// Allocations are matched by their numbers where both runs have made as many, and else in the order of their use.
std::vector<const Part*> Baseline::counterparts(std::size_t scene, const capture::Take& take,
                                                const capture::RecordedScene& recorded) const {
  const std::vector<Part>& ours = takes_[scene].parts;
  const capture::RecordedScene& our_scene = trace_.scenes[scene];
  std::vector<const Part*> found;
  auto next = ours.begin();
  for (const Part& part : take.parts) {
    next = std::find_if_not(next, ours.end(), std::mem_fn(&Part::is_variable));
    const auto is_same = [&](const Part& other) {
      return part.is_variable() ? other.is_variable() && other.name == part.name : other.memory.id == part.memory.id;
    };
    const bool by_use = !part.is_variable() && recorded.allocations != our_scene.allocations;
    const auto same = !by_use ? std::ranges::find_if(ours, is_same) : next != ours.end() ? next++ : next;
    found.push_back(same != ours.end() ? &*same : nullptr);
  }
  // Buffers that take turns leave the result in either. It is the one that the program goes on to read.
  const auto read_in = [](const std::vector<Part>& parts, const capture::RecordedScene& own) {
    return std::ranges::find_if(
        parts, [&](const Part& part) { return part.memory.id == own.read_at_end && !part.is_variable(); });
  };
  const auto our_result = read_in(ours, our_scene);
  const auto result = read_in(take.parts, recorded);
  if (our_result != ours.end() && result != take.parts.end()) {
    const Part*& own = found[result - take.parts.begin()];
    std::ranges::replace(found, &*our_result, +own);
    own = &*our_result;
  }
  return found;
}

/// Those that differ between two runs of the program as written, such as a seed from the clock.
void Baseline::copy_unsteady_parameters(std::size_t scene, const capture::Trace& trace,
                                        capture::RecordedScene& recorded) const {
  constexpr std::size_t kWord = 4;
  const auto ours = launches_in(trace_.scenes[scene]);
  const auto theirs = launches_in(recorded);
  const ScriptedScene& own = from_.script[scene];
  for (std::size_t i = 0; i < std::min({ours.size(), theirs.size(), own.end - own.begin}); ++i) {
    const std::string& second = ours[i]->parameters;
    const std::string& first = from_.written.trace.launches[own.begin + i].parameters;
    std::string& bytes = theirs[i]->parameters;
    if (trace.stems[theirs[i]->kernel] != trace_.stems[ours[i]->kernel] || bytes.size() != second.size() ||
        first.size() != second.size())
      continue;
    for (std::size_t at = 0; at < bytes.size(); at += kWord) {
      if (first.compare(at, kWord, second, at, kWord) != 0) bytes.replace(at, kWord, second, at, kWord);
    }
  }
}

Unit Baseline::unit_for(const capture::ModuleCode& code) const {
  const auto saved = [&](const std::string& bytes, const char* ending) {
    if (bytes.empty()) return fs::path();
    fs::path file = from_.scratch / (fingerprint(bytes) + ending);
    if (!fs::exists(file)) write_file(file, bytes);
    return file;
  };
  return {.file = saved(code.ptx, ".ptx"), .is_ptx = true, .cubin = saved(code.cubin, ".cubin")};
}

Recipe Baseline::recipe(const capture::Trace& trace, const capture::Store& store,
                        const std::function<const capture::Trace&()>& second_run) const {
  Recipe recipe;
  capture::KernelCode code(trace, from_.gpu);
  std::map<std::uint32_t, std::size_t> units;
  for (std::size_t scene = 0; scene < takes_.size(); ++scene) {
    capture::RecordedScene recorded = trace.scenes[scene];
    copy_unsteady_parameters(scene, trace, recorded);
    capture::Take take(trace, recorded, code, suffix_of(scene));
    const std::vector<const Part*> ours = counterparts(scene, take, recorded);
    const auto is_unsteady = [&](const Part& part) {
      return std::ranges::none_of(second_run().scenes[scene].events, [&](const auto& event) {
        const auto* again = std::get_if<recording::Snapshot>(&event);
        return again != nullptr && again->memory == part.memory.id && again->digest == part.before.digest;
      });
    };
    std::vector<Role> roles;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      Part& part = take.parts[i];
      Role& role = roles.emplace_back(part.is_written() ? Role::kScratch : Role::kIn);
      part.name = ours[i] != nullptr ? ours[i]->name : "own-" + part.name;
      if (ours[i] == nullptr) continue;
      if (roles_.at(part.name) != Role::kIn || !from_.script[scene].is_whole()) role = roles_.at(part.name);
      if (!part.type || role == Role::kInout) part.type = ours[i]->type;
      if (part.before.digest != ours[i]->before.digest && part.memory.bytes == ours[i]->memory.bytes &&
          part.pointers().empty() && is_unsteady(*ours[i])) {
        part.before = ours[i]->before;
        part.before.pointers.clear();
      }
    }
    for (std::size_t i = 0; i < ours.size(); ++i) {
      Buffer buffer = take.buffer_of(take.parts[i], roles[i], store);
      if (ours[i] == nullptr || buffer != takes_[scene].buffer_of(*ours[i], roles_.at(buffer.name), store))
        recipe.candidate.buffers.push_back(std::move(buffer));
    }
    std::size_t index = 0;
    for (auto& [kernel, launch] : take.launches(code)) {
      const auto [unit, is_new] = units.try_emplace(trace.kernels[kernel].module, recipe.units.size());
      if (is_new) recipe.units.push_back(unit_for(code.module_of(kernel)));
      launch.weight = from_.script[scene].weight_of(index++);
      recipe.unit_of_launch.push_back(unit->second);
      recipe.candidate.launches.push_back(std::move(launch));
    }
  }
  return recipe;
}

}  // namespace ptxtune::program
