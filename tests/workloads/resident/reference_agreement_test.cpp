#include <gtest/gtest.h>

#include <random>

#include "plain_reference.hpp"
#include "random_rules.hpp"
#include "random_schedule.hpp"
#include "schedules.hpp"
#include "workloads/resident/checks.hpp"

namespace ptxtune::resident {
namespace {

testing::AssertionResult agrees_with_plain_evaluation(const std::string& spec) {
  const Schedule schedule = schedule_of(spec);
  const ReferenceRun run = run_reference(schedule).value();
  const plain::Machine oracle(schedule);
  if (run.receipt.words() != oracle.receipt.words()) return testing::AssertionFailure() << "the receipt of\n" << spec;
  if (run.most_rows != oracle.most_rows) return testing::AssertionFailure() << "the most rows of\n" << spec;
  const std::vector<Order> orders = slot_orders(schedule);
  for (std::size_t slot = 0; slot < orders.size(); ++slot) {
    if (schedule.relations[slot].flags != kPermanent) continue;
    const plain::List rows = plain::list_of(run.slots[slot]);
    const plain::List& expected = oracle.slots[slot];
    if (orders[slot] == Order::kUnspecified ? plain::sorted(rows) != plain::sorted(expected) : rows != expected)
      return testing::AssertionFailure() << schedule.relations[slot].name << " of\n" << spec;
  }
  return testing::AssertionSuccess();
}

/// A loop of any ops over relations of the same columns, which therefore share and overwrite each other's rows in
/// ways that no sensible schedule has.
class TangledLoop {
 public:
  explicit TangledLoop(unsigned seed) : random_(seed), type_(seed % 4 == 0 ? ":u64" : "") {}

  std::string text() {
    std::string text =
        "[problem]\ncapacity = 600\n[workload]\nkind = 'resident'\nheads = ['again']\n[workload.relations]\n";
    for (const char* name : {"s0", "s1"}) text += declaration(name, fmt::format(", rows = [{}]", rows()));
    for (const char* name : {"p0", "p1", "p2", "p3", "again"}) text += declaration(name, "");
    text += "[[workload.regions]]\nops = [\n" + ops(4) + "]\n";
    return text + fmt::format("[[workload.regions]]\nlimit = {}\nops = [\n", 2 + below(6)) + ops(3 + below(8)) +
           "{ out = 'again', project = 's0', novelty = true }]\n";
  }

 private:
  u32 below(std::size_t bound) { return static_cast<u32>(random_() % bound); }

  std::string declaration(const char* name, const std::string& more) const {
    return fmt::format("{0} = {{ columns = ['x{1}', 'y{1}']{2} }}\n", name, type_, more);
  }

  std::string rows() {
    std::string text;
    for (u32 row = 2 + below(24); row > 0; --row) text += fmt::format("[{}, {}], ", below(14), below(14));
    return text;
  }

  std::string input() { return known_[below(2) == 0 ? known_.size() - 1 : below(known_.size())]; }
  std::string permanent() { return fmt::format("p{}", below(4)); }

  void add(const std::string& out, const std::string& op) {
    ops_ += fmt::format("{{ out = '{}', {}{} }},\n", out, op, out[0] == 't' ? ", as = ['x', 'y']" : "");
    known_.push_back(out);
  }

  void add_op() {
    const std::string left = input();
    const std::string both = fmt::format("['{}', '{}']", left, known_[below(known_.size())]);
    const std::string out = below(3) == 0 ? permanent() : fmt::format("t{}", ++names_);
    const char* on = below(3) == 0 ? "[['x', 'y'], ['y', 'x']]" : "['y', 'x']";
    const u32 kind = below(16);
    if (kind < 3) return add(out, "union = " + both);
    if (kind < 5) return add(out, "diff = " + both);
    if (kind < 6) return add(out, fmt::format("filter = '{}', where = ['x != {}']", left, below(14)));
    if (kind < 8) return add(out, fmt::format("project = '{}'{}", left, kind == 6 ? ", columns = ['y', 'x']" : ""));
    if (kind < 10) return add(out, fmt::format("semi_join = {}, on = {}, negated = {}", both, on, kind == 9));
    if (kind < 13) {
      ops_ += fmt::format("{{ out = 'j{}', join = {}, on = {}, as = ['a', 'b', 'c', 'd'] }},\n", ++names_, both, on);
      return add(out, fmt::format("project = 'j{}', columns = ['a', 'd']", names_));
    }
    const std::string total = permanent();
    add(out, fmt::format("diff = ['{}', '{}']", left, total));
    add(total, fmt::format("union = ['{}', '{}']", total, below(3) == 0 ? left : out));
  }

  std::string ops(u32 count) {
    known_ = {"p0", "p1", "p2", "p3", "s1", "s0"};
    for (; count > 0; --count) add_op();
    return std::exchange(ops_, {});
  }

  std::mt19937_64 random_;
  std::string type_, ops_;
  std::vector<std::string> known_;
  u32 names_ = 0;
};

TEST(ResidentReferenceAgrees, OnRandomSchedules) {
  for (unsigned seed = 0; seed < 300; ++seed)
    ASSERT_TRUE(agrees_with_plain_evaluation(RandomSchedule(seed, seed % 30 == 0 ? 30 : 1).text()));
}

TEST(ResidentReferenceAgrees, OnRandomRules) {
  for (unsigned seed = 0; seed < 200; ++seed)
    ASSERT_TRUE(agrees_with_plain_evaluation(RandomRules(seed, 5).text(seed % 3 == 0 ? 60 : 2000)));
}

TEST(ResidentReferenceAgrees, OnTangledLoops) {
  for (unsigned seed = 0; seed < 1000; ++seed) ASSERT_TRUE(agrees_with_plain_evaluation(TangledLoop(seed).text()));
}

}  // namespace
}  // namespace ptxtune::resident
