#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// Writes the spec of a valid schedule: any op outside loops, and loops that are mostly of the kind that can be fused.
/// Some overflow, reach their limit or force a status. `scale` multiplies the rows and the distinct values.
class RandomSchedule {
 public:
  explicit RandomSchedule(unsigned seed, u32 scale = 1) : random_(seed), scale_(scale) {
    for (Domain& domain : domains_) domain = random_domain();
    for (u32 i = 0; i < 3; ++i) add_source(i == 0 ? 2 : chance(85) ? 1 + below(3) : below(kMaxArity + 1));
    for (u32 part = 0, parts = 1 + below(2); part < parts; ++part) {
      if (chance(70)) add_loop();
      if (chance(50) || results_.empty()) add_plain_region();
    }
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "[problem]\ncapacity = {}\n[workload]\nkind = 'resident'\nheads = ['{}']\n[workload.relations]\n{}{}",
        400 * scale_, fmt::join(results_, "', '"), relations_, regions_);
  }

 private:
  struct Domain {
    ColumnType type = ColumnType::kU32;
    u64 first = 0, step = 0;
  };
  /// Columns are called c0, c1 and so on; each has one of the two domains.
  struct Named {
    std::string name;
    std::vector<u32> domains;
  };

  u32 below(std::size_t bound) { return static_cast<u32>(random_() % bound); }
  bool chance(u32 percent) { return below(100) < percent; }
  template <typename Items>
  typename Items::value_type pick(const Items& items) {
    return items[below(items.size())];
  }

  Domain random_domain() {
    const auto type = static_cast<ColumnType>(1 + below(3));
    const u64 greatest = width_of(type) == 8 ? ~0ULL : ~0U;
    const u64 steps = 6 * scale_ - 1;
    const u64 step = pick(std::array<u64, 6>{1, 1, 1, 3, 1009, greatest / steps});
    return {type, chance(50) ? 0 : greatest - step * steps, step};
  }
  u64 value(u32 domain) { return domains_[domain].first + domains_[domain].step * below(6 * scale_); }

  std::vector<u32> random_domains(u32 arity) {
    std::vector<u32> domains(arity);
    for (u32& domain : domains) domain = chance(75) ? 0 : 1;
    return domains;
  }

  [[nodiscard]] std::string columns_text(const std::vector<u32>& domains, bool typed) const {
    std::string text;
    for (std::size_t i = 0; i < domains.size(); ++i) {
      text += typed ? fmt::format("'c{}:{}', ", i, name_of(domains_[domains[i]].type)) : fmt::format("'c{}', ", i);
    }
    return "[" + text + "]";
  }

  std::string own_capacity() { return chance(3) ? fmt::format(", capacity = {}", below(12 * scale_)) : ""; }

  void add_source(u32 arity) {
    const bool graph = lasting_.empty();
    const Named source{fmt::format("s{}", ++names_), graph ? std::vector<u32>(arity) : random_domains(arity)};
    std::string rows;
    for (u32 row = chance(6) ? 0 : (6 + below(8)) * scale_; row > 0; --row) {
      rows += "[";
      for (const u32 domain : source.domains) rows += fmt::format("'{}', ", value(domain));
      rows += "], ";
    }
    relations_ +=
        fmt::format("{} = {{ columns = {}, rows = [{}] }}\n", source.name, columns_text(source.domains, true), rows);
    lasting_.push_back(source);
  }

  Named declare(const std::vector<u32>& domains) {
    Named declared{fmt::format("p{}", ++names_), domains};
    relations_ +=
        fmt::format("{} = {{ columns = {}{} }}\n", declared.name, columns_text(domains, true), own_capacity());
    return declared;
  }

  /// Now and then: a trace op or a scan that looks at `subject`.
  void observe(const Named& subject) {
    if (chance(15))
      ops_ +=
          fmt::format("{{ trace = {{ scans = {}, filters = 4294967295 }}, guard = '{}' }},\n", below(9), subject.name);
    if (chance(5)) ops_ += "{ trace = { scans = 1000 } },\n";
    if (chance(10)) ops_ += fmt::format("{{ scan = '{}'{} }},\n", subject.name, winner(60));
  }

  std::string winner(u32 percent) {
    if (results_.empty() || !chance(percent)) return "";
    return fmt::format(", winner = {{ head = '{}', id = {} }}", pick(results_), 1 + below(1000));
  }

  Named emit(const std::string& op, const std::vector<u32>& domains) {
    Named result{fmt::format("t{}", ++names_), domains};
    ops_ += fmt::format("{{ out = '{}', {}, as = {}{}", result.name, op, columns_text(domains, false), own_capacity());
    ops_ += winner(10) + " },\n";
    observe(result);
    return result;
  }

  void assign(const Named& target, const std::string& op) {
    ops_ += fmt::format("{{ out = '{}', {} }},\n", target.name, op);
    observe(target);
  }

  /// A column of that domain, or -1.
  int column_in(const Named& input, u32 domain) {
    std::vector<int> columns;
    for (std::size_t i = 0; i < input.domains.size(); ++i) {
      if (input.domains[i] == domain) columns.push_back(static_cast<int>(i));
    }
    return columns.empty() ? -1 : pick(columns);
  }

  Named project(const Named& input, const std::vector<u32>& domains) {
    std::string columns;
    for (const u32 domain : domains) {
      const int column = chance(95) ? column_in(input, domain) : -1;
      columns += column >= 0 ? fmt::format("'c{}', ", column)
                             : fmt::format("'{}:{}', ", value(domain), name_of(domains_[domain].type));
    }
    return emit(fmt::format("project = '{}', columns = [{}]", input.name, columns), domains);
  }

  Named filter(const Named& input) {
    std::string tests;
    for (u32 i = input.domains.empty() ? 0 : below(3); i > 0; --i) {
      const u32 left = below(input.domains.size());
      const u32 domain = input.domains[left];
      const std::string right = chance(40) ? fmt::format("c{}", column_in(input, domain))
                                           : std::to_string(chance(90) ? value(domain) : 1ULL << 32U);
      tests += fmt::format("'c{} {} {}', ", left, pick(std::array{"==", "!=", "!=", "<", "<=", "<=", ">", ">=", ">="}),
                           right);
    }
    return emit(fmt::format("filter = '{}', where = [{}]", input.name, tests), input.domains);
  }

  Named join(const Named& left, const Named& right, bool semi, const Named& otherwise) {
    if (left.domains.empty() || (!semi && left.domains.size() + right.domains.size() > kMaxArity)) return otherwise;
    const u32 left_key = below(left.domains.size());
    const int right_key = column_in(right, left.domains[left_key]);
    if (right_key < 0) return otherwise;
    std::vector<u32> domains = left.domains;
    if (!semi) domains.insert(domains.end(), right.domains.begin(), right.domains.end());
    return emit(fmt::format("{} = ['{}', '{}'], on = ['c{}', 'c{}']", semi ? "semi_join" : "join", left.name,
                            right.name, left_key, right_key),
                domains);
  }

  Named combine(const char* op, const Named& left, const Named& right) {
    return emit(fmt::format("{} = ['{}', '{}']", op, left.name, right.name), left.domains);
  }

  Named any_op(const std::vector<Named>& known) {
    const Named left = chance(60) ? known.back() : pick(known);
    const Named right = pick(known);
    const u32 kind = below(20);
    if (kind == 0) return emit("unit = true", {});
    if (kind < 4) return filter(left);
    if (kind < 7) return project(left, random_domains(chance(80) ? below(4) : below(kMaxArity + 1)));
    if (kind < 13) return join(left, right, kind < 9, left);
    return combine(kind < 17 ? "union" : "diff", left,
                   right.domains == left.domains ? right : project(right, left.domains));
  }

  void end_region(const std::string& keys) {
    regions_ += fmt::format("[[workload.regions]]\n{}ops = [\n{}]\n", keys, ops_);
    ops_.clear();
  }

  void add_plain_region() {
    std::vector<Named> known = lasting_;
    for (u32 i = 2 + below(5); i > 0; --i) {
      known.push_back(any_op(known));
      if (chance(2))
        ops_ += fmt::format(
            "{{ status = {{ code = {}, resource = 2, iterations = 5, limit = 6, required = 8589934593, capacity = "
            "12884901890 }} }},\n",
            1 + below(4));
      if (i > 1 && chance(60)) continue;
      lasting_.push_back(declare(known.back().domains));
      assign(lasting_.back(), fmt::format("project = '{}'", known.back().name));
      results_.push_back(lasting_.back().name);
    }
    end_region("");
  }

  Named random_rule(Named rows, const Named& total) {
    for (u32 step = 1 + below(3); step > 0; --step) {
      const Named other = chance(3) ? total : chance(50) ? lasting_.front() : pick(lasting_);
      const u32 kind = below(12);
      if (kind < 7) rows = kind < 5 ? join(rows, other, kind == 0, rows) : join(other, rows, false, rows);
      if (kind == 7 || kind == 8) rows = filter(rows);
      if (kind == 9) rows = project(rows, random_domains(2));
      if (kind >= 9) rows = combine("union", rows, rows);
    }
    return project(rows, total.domains);
  }

  void add_loop() {
    std::vector<Named> totals;
    std::vector<Named> deltas;
    for (u32 set = chance(70) ? 1 : 2; set > 0; --set) {
      totals.push_back(declare(random_domains(chance(90) ? 2 + below(2) : below(2))));
      deltas.push_back(declare(totals.back().domains));
      const Named seed = project(pick(lasting_), totals.back().domains);
      assign(totals.back(),
             chance(60) ? fmt::format("union = ['{0}', '{0}']", seed.name) : fmt::format("project = '{}'", seed.name));
      assign(deltas.back(), fmt::format("project = '{}'",
                                        chance(70) ? totals.back().name : project(pick(lasting_), seed.domains).name));
      results_.push_back(totals.back().name);
    }
    end_region("");
    for (std::size_t set = 0; set < totals.size(); ++set) {
      observe(totals[set]);
      Named found = random_rule(pick(deltas), totals[set]);
      if (chance(35))
        found = combine("union", found,
                        chance(30) ? project(found, found.domains) : random_rule(pick(deltas), totals[set]));
      const Named added = combine("diff", found, totals[set]);
      assign(totals[set], fmt::format("union = ['{}', '{}']", totals[set].name, chance(70) ? added.name : found.name));
      assign(deltas[set], fmt::format("project = '{}', novelty = true", added.name));
    }
    end_region(fmt::format("limit = {}\n", chance(12) ? below(3) : 1000));
    lasting_.insert(lasting_.end(), totals.begin(), totals.end());
  }

  std::mt19937_64 random_;
  u32 scale_;
  std::array<Domain, 2> domains_;
  std::vector<Named> lasting_;
  std::vector<std::string> results_;
  std::string relations_, regions_, ops_;
  u32 names_ = 0;
};

}  // namespace ptxtune::resident
