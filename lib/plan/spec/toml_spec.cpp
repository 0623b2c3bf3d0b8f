#include "spec/toml_spec.hpp"

#include "base/arch.hpp"
#include "input/text_file.hpp"
#include "spec/problems.hpp"
#include "spec/program_spec.hpp"
#include "spec/sections.hpp"
#include "spec/substitution.hpp"

namespace ptxtune::spec {
namespace {

double read_seconds(const Node& node, const Scope& scope) {
  const double seconds = scope.real(node);
  if (!(seconds > 0) || seconds > 1e9) node.place.fail("'{}' takes a positive number of seconds", node.key);
  return seconds;
}

MeasureSettings read_measure(const Node& table, const Scope& scope) {
  table.allow_keys({"warmup", "repeats", "stopping", "cache", "timeout", "batch", "objective"});
  const auto count = [&](const Node& node, std::int64_t least) {
    return static_cast<std::uint32_t>(scope.constant(node, least, 100'000'000));
  };
  MeasureSettings measure;
  for (const Node& member : table.members()) {
    if (member.key == "warmup") measure.warmup = count(member, 0);
    if (member.key == "repeats") measure.repeats = count(member, 1);
    if (member.key == "timeout") measure.timeout_s = read_seconds(member, scope);
    if (member.key == "stopping" && member.one_of({"race", "fixed"}) == "fixed") measure.stopping = Stopping::kFixed;
    if (member.key == "cache" && member.one_of({"warm", "cold"}) == "cold") measure.cache = CacheMode::kCold;
    if (member.key == "objective" && member.one_of({"time", "energy"}) == "energy")
      measure.objective = Objective::kEnergy;
    if (member.key == "batch")
      measure.batch = member.is<std::string>() && member.string() == "auto" ? 0 : count(member, 1);
  }
  return measure;
}

SearchDefaults read_search(const Node& table, const Scope& scope) {
  table.allow_keys({"strategy", "evals", "budget"});
  SearchDefaults search;
  if (const Node* strategy = table.find("strategy"))
    search.strategy = strategy->one_of({"exhaustive", "random", "model"});
  if (const Node* evals = table.find("evals")) search.evals = static_cast<std::uint64_t>(scope.constant(*evals, 1));
  if (const Node* budget = table.find("budget")) search.budget_s = read_seconds(*budget, scope);
  return search;
}

WorkloadSpec read_workload(const Node& root, const Scope& scope) {
  for (const char* key : {"buffers", "launch", "check", "work"}) {
    if (const Node* table = root.find(key)) table->key_place.fail("a [workload] brings its own '{}'; remove this", key);
  }
  const Node& table = root.at("workload");
  WorkloadSpec workload{.kind = table.at("kind").string(), .table = table};
  if (const Node* input = table.find("input"); input != nullptr && input->is<std::string>()) {
    workload.input = scope.path(*input);
  }
  if (const Node* kernel = root.find("kernel")) {
    kernel->allow_keys({"name", "arch", "options", "compiler"});
    const Constants no_constants;
    workload.options = substitute_options(read_options(*kernel), {no_constants, scope.strings});
  }
  return workload;
}

std::vector<LaunchSpec> read_launches(const Node& root, const Scope& scope) {
  std::vector<LaunchSpec> launches;
  for (const Node& launch : root.at("launch").one_or_many()) {
    LaunchSpec named;
    named.entry = root.at("kernel").at("name").string();
    launches.push_back(read_launch(launch, scope, named));
    if (launch.find("block") == nullptr) launch.place.fail("this launch lacks 'block'");
    if ((launch.find("grid") == nullptr) == (launch.find("blocks_per_sm") == nullptr)) {
      launch.place.fail("this launch needs either 'grid' or 'blocks_per_sm'");
    }
  }
  if (launches.empty()) root.at("launch").place.fail("a spec needs at least one [[launch]]");
  return launches;
}

CommandSpec read_compile_command(const Node& root, const Scope& scope) {
  const Node& table = root.at("kernel");
  for (const Node& member : table.members()) {
    if (member.key != "name" && member.key != "arch" && member.key != "command")
      member.key_place.fail("the 'command' makes the code; remove '{}'", member.key);
  }
  if (table.find("name") == nullptr) table.place.fail("[kernel] needs a 'name'");
  if (const Node* launch = root.find("launch"))
    launch->key_place.fail("the 'command' of [kernel] gives the launches; remove this");
  return read_command(table.at("command"), scope);
}

KernelSpec read_kernel(const Node& root, Scope& scope) {
  if (root.find("kernel") == nullptr) root.place.fail("a spec needs a [kernel], a [program] or a [workload] table");
  const Node& table = root.at("kernel");
  table.allow_keys(
      {"name", "source", "ptx", "options", "arch", "compiler", "compile_commands", "macros", "cubin", "command"});
  KernelSpec kernel{.strings = scope.strings};
  if (table.find("command") != nullptr) {
    kernel.source.place = kernel.command.emplace(read_compile_command(root, scope)).place;
  } else if (std::optional<SourceSpec> source = read_source(table, scope)) {
    kernel.source = std::move(*source);
  } else {
    table.place.fail("[kernel] needs a 'source' (CUDA C++) or a 'ptx' file, or a 'command' that makes the code");
  }
  scope.baked.clear();
  if (const Node* buffers = root.find("buffers")) kernel.buffers = read_buffers(*buffers, scope);
  if (!kernel.command) kernel.launches = read_launches(root, scope);
  kernel.freedom.baked = scope.baked;
  if (const Node* check = root.find("check")) kernel.check = read_check(*check, scope, kernel);
  if (const Node* work = root.find("work")) {
    work->allow_keys({"bytes", "flops"});
    if (const Node* bytes = work->find("bytes")) kernel.bytes = scope.formula(*bytes);
    if (const Node* flops = work->find("flops")) kernel.flops = scope.formula(*flops);
  }
  return kernel;
}

void read_name_and_target(const Node& table, Spec& spec) {
  if (const Node* name = table.find("name")) {
    spec.kernel = name->string();
    if (spec.kernel.empty()) name->place.fail("'name' may not be empty");
  }
  // A project's flags are nvcc's, and so is the code that it ships.
  if (table.find("compile_commands") != nullptr) spec.compiler = compile::Choice::kNvcc;
  if (const Node* compiler = table.find("compiler"))
    spec.compiler = compile::choice_named(compiler->one_of(compile::choice_names()));
  if (const Node* arch = table.find("arch")) {
    const std::string& text = arch->string();
    spec.arch = arch->place.blame([&] { return Arch::parse(text).name(); });
  }
}

Spec read_for_problem(const Node& root, const std::filesystem::path& path, const ListedProblem& problem) {
  Spec spec{.file = path, .strings = problem.strings, .floats = problem.floats, .weight = problem.weight};
  Scope scope{.folder = path.parent_path(),
              .constants = problem.constants,
              .strings = problem.strings,
              .floats = problem.floats};
  spec.space.constants = scope.constants;
  spec.space.origin = path.string();
  if (const Node* space = root.find("space")) read_space(*space, scope, spec);
  if (const Node* measure = root.find("measure")) spec.measure = read_measure(*measure, scope);
  if (const Node* search = root.find("search")) spec.search = read_search(*search, scope);
  if (root.find("program") != nullptr) {
    spec.kernel = name_of(spec.subject.emplace<ProgramSpec>(read_program(root, scope)));
  } else if (root.find("workload") != nullptr) {
    spec.kernel = spec.subject.emplace<WorkloadSpec>(read_workload(root, scope)).kind;
  } else {
    Freedom& freedom = spec.subject.emplace<KernelSpec>(read_kernel(root, scope)).freedom;
    freedom = {problem.floats, problem.derived, problem.ranges, freedom.baked, spec.start.has_value()};
  }
  if (const Node* kernel = root.find("kernel")) read_name_and_target(*kernel, spec);
  return spec;
}

}  // namespace

std::vector<Spec> parse_toml_spec(std::string text, const std::filesystem::path& path, const Settings& settings) {
  const Node root = parse_toml(std::move(text), path.string());
  root.allow_keys({"kernel", "problem", "problems", "space", "buffers", "launch", "check", "measure", "work", "search",
                   "workload", "program"});
  const std::vector<ListedProblem> problems = list_problems(root, settings);
  std::vector<Spec> specs;
  specs.reserve(problems.size());
  for (const ListedProblem& problem : problems) {
    specs.push_back(
        for_problem(problem.values(), problems.size(), [&] { return read_for_problem(root, path, problem); }));
  }
  return specs;
}

std::vector<Spec> read_toml_spec(const std::filesystem::path& path, const Settings& settings) {
  return parse_toml_spec(read_text(path, kMaxSpecBytes), path, settings);
}

}  // namespace ptxtune::spec
