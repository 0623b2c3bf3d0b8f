#include "workloads/resident/tuning.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/files.hpp"
#include "ptx/resident/engine.hpp"

namespace ptxtune::resident {
namespace {

template <typename T>
Record record_of(const T& value) {
  return {std::string(bytes_of(std::span(&value, 1)))};
}

Record engine_argument() {
  Record record = record_of(Engine{});
  record.patches = {{offsetof(Engine, control), "control"},
                    {offsetof(Engine, exchange), "exchange"},
                    {offsetof(Engine, arena), "arena"},
                    {offsetof(Engine, arena_bytes), "", "arena_bytes"}};
  return record;
}

/// Makes the loop's table a constant of the kernel. Only OpCounts reads the tallies, and it reads them from memory.
std::string specialising_preamble(const Fusion& fusion) {
  std::vector<u32> words(offsetof(FusedLoop, indexes) / sizeof(u32));
  std::memcpy(words.data(), &fusion.loop, words.size() * sizeof(u32));
  while (words.back() == 0) words.pop_back();
  u32 key_columns = 1;
  for (const FusedRule& rule : fusion.loop.rules) {
    for (const FusedStep& step : rule.steps) key_columns = std::max(key_columns, step.key_count);
  }
  return fmt::format(
      "#define LOOP_TABLE {}\n#define LOOP_VALUE {}\n#define LOOP_DEPTH {}\n#define LOOP_VARIABLES {}\n"
      "#define LOOP_KEY_COLUMNS {}\n",
      fmt::join(words, ","), fusion.wide ? "u64" : "u32", fusion.depth, fusion.variables, key_columns);
}

/// Each takes seconds to compile, so where there are more plain regions, they share one kernel.
constexpr std::ptrdiff_t kMostSpecialisedRegions = 6;

class RecipeWriter {
 public:
  RecipeWriter(const Config& config, std::filesystem::path sources, const Numberings& suggested)
      : config_(workloads::with_fallbacks(config, settings())), sources_(std::move(sources)), suggested_(suggested) {}

  Recipe write(const std::vector<LoopAnalysis>& loops) {
    const auto is_plain = [](const LoopAnalysis& loop) { return loop.fusion && loop.fusion->loop.is_plain != 0; };
    const bool has_few_plain = std::ranges::count_if(loops, is_plain) <= kMostSpecialisedRegions;
    u32 begin = 0;
    for (const LoopAnalysis& loop : loops) {
      if (!loop.fusion || !flag("FUSE")) continue;
      add_interpreter({begin, loop.region, loop.fusion->fingerprint});
      add_fixpoint(*loop.fusion, flag("SPECIALIZE") && (has_few_plain || !is_plain(loop)));
      begin = loop.region;
    }
    add_interpreter({begin, kNoIndex, 0});
    return std::move(recipe_);
  }

 private:
  [[nodiscard]] bool flag(const char* name) const { return std::get<bool>(config_.at(name)); }
  [[nodiscard]] u32 number(const char* name) const {
    return static_cast<u32>(std::get<std::int64_t>(config_.at(name)));
  }

  void add_launch(Unit unit, const std::string& label, u32 block, u32 blocks_per_sm, Arg last) {
    unit.file = sources_ / (label + ".cu");
    unit.macros["BLOCK"] = std::int64_t{block};
    const auto found = std::find(recipe_.units.begin(), recipe_.units.end(), unit);
    recipe_.unit_of_launch.push_back(found - recipe_.units.begin());
    if (found == recipe_.units.end()) recipe_.units.push_back(std::move(unit));
    recipe_.candidate.launches.push_back({.label = label,
                                          .entry = "resident_" + label,
                                          .block = {block, 1, 1},
                                          .blocks_per_sm = blocks_per_sm,
                                          .cooperative = true,
                                          .args = {BufferArg{"header"}, engine_argument(), std::move(last)}});
  }

  void add_interpreter(Segment segment) {
    segment.is_first = recipe_.candidate.launches.empty() ? 1 : 0;
    add_launch({}, "interpret", number("OP_BLOCK"), 1, record_of(segment));
  }

  [[nodiscard]] Numbering numbering_for(u32 region) const {
    const auto& asked = std::get<std::string>(config_.at("RENUMBER"));
    if (asked == "auto") return suggested_.contains(region) ? suggested_.at(region) : Numbering::kGiven;
    return asked == "off" ? Numbering::kGiven : asked == "sorted" ? Numbering::kSorted : Numbering::kRelated;
  }

  void add_fixpoint(const Fusion& fusion, bool is_specialised) {
    Unit unit;
    for (const char* name : {"BLOCKS_PER_SM", "LOAD_PERCENT", "BIT_SET_RATIO"}) unit.macros[name] = config_.at(name);
    if (fusion.words) {
      unit.macros["WORDS"] = true;
      for (const char* name : {"PIECE", "SHORT_RUN"}) unit.macros[name] = config_.at(name);
    } else {
      unit.macros["PEEK"] = config_.at("PEEK");
    }
    if (const Numbering numbering = numbering_for(fusion.loop.region); numbering != Numbering::kGiven) {
      unit.macros["RENUMBER"] = true;
      unit.macros["RELATED"] = numbering == Numbering::kRelated && fusion.words;
    }
    if (is_specialised) unit.preamble = specialising_preamble(fusion);
    const std::string table = fmt::format("fused_loop_{}", fusion.loop.region);
    Record record = record_of(fusion.loop);
    record.bytes.erase(record.bytes.find_last_not_of('\0') + 1);
    recipe_.candidate.buffers.push_back(
        {table, ElementType::kU8, std::int64_t{sizeof(FusedLoop)}, Role::kIn, std::move(record)});
    add_launch(std::move(unit), "fixpoint", number("BLOCK"), number("BLOCKS_PER_SM"), BufferArg{table});
  }

  Config config_;
  std::filesystem::path sources_;
  const Numberings& suggested_;
  Recipe recipe_;
};

std::vector<DimValue> bit_set_ratios() {
  std::vector<DimValue> values = workloads::powers_of_two(1, 1 << 16);
  values.insert(values.begin(), std::int64_t{0});
  return values;
}

}  // namespace

const std::vector<workloads::Setting>& settings() {
  using namespace std::string_literals;
  static const std::vector<workloads::Setting> known = {
      {"BLOCK", workloads::powers_of_two(64, 1024), std::int64_t{1024}},
      {"BLOCKS_PER_SM", workloads::integers(1, kMaxBlocksPerSm), std::int64_t{1}},
      {"OP_BLOCK", workloads::powers_of_two(64, 1024), std::int64_t{512}},
      {"FUSE", {false, true}, true},
      {"SPECIALIZE", {false, true}, true},
      {"RENUMBER", {"auto"s, "off"s, "sorted"s, "related"s}, "auto"s},
      {"LOAD_PERCENT", workloads::integers(10, 80, 5), std::int64_t{50}},
      {"BIT_SET_RATIO", bit_set_ratios(), std::int64_t{64}},
      {"PEEK", {false, true}, true},
      {"PIECE", workloads::powers_of_two(32, 256), std::int64_t{128}},
      {"SHORT_RUN", workloads::powers_of_two(1, 1024), std::int64_t{8}}};
  return known;
}

Recipe make_recipe(const std::vector<LoopAnalysis>& loops, const Config& config, const std::filesystem::path& sources,
                   const Numberings& suggested) {
  return RecipeWriter(config, sources, suggested).write(loops);
}

}  // namespace ptxtune::resident
