#include <algorithm>
#include <iterator>
#include <map>

#include "base/arch.hpp"
#include "base/error.hpp"
#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

constexpr std::uint64_t kLaunchboundFloatSeed = 0x9e3779b97f4a7c15;
constexpr std::uint64_t kLaunchboundIntegerSeed = 0x2545f4914f6cdd1d;

std::string_view launchbound_kind(const JsonNode& arg) {
  static constexpr auto kKinds = word_list("in_f32", "in_u32", "out_f32", "out_u32", "len_of", "u32", "u64");
  return kKinds[arg.at("kind").one_of(kKinds)];
}

bool is_launchbound_buffer(std::string_view kind) { return kind.starts_with("in_") || kind.starts_with("out_"); }

Buffer read_launchbound_buffer(const JsonNode& arg, std::size_t position) {
  const std::string_view kind = launchbound_kind(arg);
  Buffer buffer{.name = fmt::format("arg{}", position),
                .type = kind.ends_with("f32") ? ElementType::kF32 : ElementType::kU32,
                .len = arg.at("len").as<std::int64_t>(),
                .role = kind.starts_with("in_") ? Role::kIn : Role::kOut,
                .init = FillInit{}};
  if (kind == "in_f32") buffer.init = XorshiftInit{.seed = kLaunchboundFloatSeed};
  if (kind == "in_u32") {
    buffer.init =
        XorshiftInit{kLaunchboundIntegerSeed, std::max<std::uint64_t>(arg.at("modulo").as<std::uint64_t>(), 1)};
  }
  return buffer;
}

ScalarArg read_launchbound_length(const JsonNode& of, const JsonNode& args) {
  const auto position = of.as<std::size_t>();
  if (position < args.elements().size()) {
    const JsonNode buffer(args, args.elements()[position], position);
    if (is_launchbound_buffer(launchbound_kind(buffer))) return {ElementType::kU64, buffer.at("len").as<Bits>()};
  }
  of.expected("the index of a buffer among the arguments");
}

Candidate read_launchbound_candidate(const JsonNode& node, const std::string& entry) {
  Candidate candidate{.dims = read_dims(node), .warmup = kInherited, .repeats = kInherited};
  node.read("id", candidate.id);
  node.read("unsafe_candidate", candidate.unsafe_candidate);
  node.read("warmup", candidate.warmup);
  node.read("repeats", candidate.repeats);
  Launch launch{.ptx = node.at("ptx").as<std::string>(),
                .entry = entry,
                .grid = read_dim3(node.at("grid")),
                .block = read_dim3(node.at("block"))};
  const JsonNode args = node.at("args");
  std::size_t position = 0;
  node.read_list("args", launch.args, [&](const JsonNode& arg) -> Arg {
    const std::size_t own_position = position++;
    const std::string_view kind = launchbound_kind(arg);
    if (kind == "len_of") return read_launchbound_length(arg.at("of"), args);
    if (is_launchbound_buffer(kind)) {
      return BufferArg{candidate.buffers.emplace_back(read_launchbound_buffer(arg, own_position)).name};
    }
    const ElementType type = kind == "u32" ? ElementType::kU32 : ElementType::kU64;
    return ScalarArg{type, read_element(arg.at("value"), type)};
  });
  candidate.launches.push_back(std::move(launch));
  return candidate;
}

/// Moves the buffers that every candidate has to the plan, so that they are generated and uploaded once.
void share_common_buffers(Plan& plan) {
  if (plan.candidates.empty()) return;
  std::map<std::string, std::pair<Buffer, std::size_t>> users;
  for (const Buffer& buffer : plan.candidates[0].buffers) users[buffer.name] = {buffer, 0};
  for (const Candidate& candidate : plan.candidates) {
    for (const Buffer& buffer : candidate.buffers) {
      auto& [first, count] = users[buffer.name];
      if (first == buffer) ++count;
    }
  }
  const auto is_common = [&](const Buffer& buffer) { return users[buffer.name].second == plan.candidates.size(); };
  const std::vector<Buffer>& first = plan.candidates[0].buffers;
  std::copy_if(first.begin(), first.end(), std::back_inserter(plan.buffers), is_common);
  for (Candidate& candidate : plan.candidates) std::erase_if(candidate.buffers, is_common);
}

}  // namespace

Plan read_launchbound_plan(const JsonNode& file) {
  Plan plan{.kernel = file.at("kernel").as<std::string>()};
  plan.measure.stopping = Stopping::kFixed;
  file.read("allow_unsafe_reason", plan.allow_unsafe_reason);
  file.read("cc", plan.arch, [](const JsonNode& capability) { return Arch(capability.as<std::string>()).name(); });
  std::string entry;
  file.read("entry", entry);

  const JsonNode list = file.at("candidates");
  for (const Json& element : list.elements()) {
    const JsonNode node(list, element, plan.candidates.size());
    require_room(node, plan.candidates.size());
    complete_candidate(plan.candidates.emplace_back(read_launchbound_candidate(node, entry)), plan.kernel,
                       plan.measure);
  }
  if (!plan.candidates.empty()) {
    plan.measure.warmup = plan.candidates[0].warmup;
    plan.measure.repeats = plan.candidates[0].repeats;
  }
  share_common_buffers(plan);
  return plan;
}

}  // namespace ptxtune::wire
