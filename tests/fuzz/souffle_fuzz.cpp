#include "../workloads/resident/schedules.hpp"
#include "base/files.hpp"
#include "base/temporary_folder.hpp"
#include "harness.hpp"
#include "workloads/resident/fusion.hpp"
#include "workloads/resident/reference.hpp"

/// The input is a program and then, after a line `%%`, the facts of its relation `e`.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  using namespace ptxtune::resident;
  constexpr std::string_view kDivider = "\n%%\n";
  constexpr u64 kBudget = 1'000'000;
  static const TemporaryFolder folder("fuzz");

  const std::string_view input = fuzz::input_of(data, size);
  const std::size_t divider = input.find(kDivider);
  write_file(folder.path() / "p.dl", input.substr(0, divider));
  write_file(folder.path() / "e.facts",
             divider == std::string_view::npos ? "" : input.substr(divider + kDivider.size()));
  WorkloadRequest request = request_of("[workload]\nkind = 'resident'\nrules = 'p.dl'", folder.path() / "spec.toml");
  request.input = folder.path();

  fuzz::accepts([&] {
    const Query query(request);
    Config other_orders;
    for (const rules::OrderChoice& choice : query.choices()) other_orders[choice.dimension] = 1;
    const Schedule first = query.schedule();
    const Schedule second = query.schedule(other_orders);
    analyse_loops(first);
    analyse_loops(second);
    const std::optional<ReferenceRun> one = run_reference(first, kBudget);
    const std::optional<ReferenceRun> other = run_reference(second, kBudget);
    if (!one || !other) return;
    for (const u32 head : first.heads)
      fuzz::require(one->slots[head] == other->slots[head], "the order of joins leaves the rows as they are");
  });
  return 0;
}
