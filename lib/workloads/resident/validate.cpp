#include "workloads/resident/validate.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "ptx/resident/op_rules.hpp"

namespace ptxtune::resident {
namespace {

std::string_view rule_text(Fault fault) {
  static constexpr std::array<std::string_view, 13> kTexts = {
      "",
      "the ABI version is not 3",
      "it needs a slot and a region, and a receipt that suits its heads",
      "a workspace is too small",
      "its flags, arity or widths are not allowed",
      "its flags, label or iteration limit do not suit its place",
      "a range lies outside its table",
      "its kind, its flags or an unused field is not allowed",
      "a slot is out of scope",
      "an input is undefined, or not of the generation named",
      "the output is a source or an input, or its generation does not follow",
      "the output's columns are not those of the result",
      "a column is out of range or of another width"};
  return kTexts.at(static_cast<std::size_t>(fault));
}

class Validator {
 public:
  Validator(const Schedule& schedule, std::string_view origin)
      : schedule_(schedule), origin_(origin), tables_(schedule) {}

  void run() const {
    require_no(check_header(tables_.header()), "the header");
    for (const Relation& relation : schedule_.relations) check_relation(relation);
    check_coverage();
    for (u32 index = 0; index < schedule_.regions.size(); ++index) walk_region(index);
    check_aux_coverage();
    check_heads();
  }

 private:
  void require(bool holds, std::string_view what, std::string_view rule) const {
    if (!holds) throw InputError("{}: the schedule is not valid: {}: {}", origin_, what, rule);
  }
  void require_no(Fault fault, std::string_view what) const { require(fault == Fault::kNone, what, rule_text(fault)); }

  void check_relation(const Relation& relation) const {
    const std::string what = "relation " + relation.name;
    const Slot slot = slot_of(relation);
    require_no(check_slot(slot), what);
    require(slot.relation.capacity <= kMaxCapacity, what, "its capacity is above 2^30");
    require(relation.rows.count <= slot.relation.capacity, what, "it has more rows than its capacity");
  }

  void check_coverage() const {
    u64 ops = 0;
    for (const Wave& wave : schedule_.waves) {
      require(wave.first_op == ops, "the waves", "they must cover the ops in order");
      ops += wave.op_count;
    }
    require(ops == schedule_.ops.size(), "the waves", "they must cover the ops in order");
    u64 waves = 0;
    u64 baselines = 0;
    bool ordered = true;
    for (const Region& region : schedule_.regions) {
      ordered = ordered && region.first_wave == waves && region.generation_offset == baselines;
      waves += region.wave_count;
      baselines += region.slot_count;
    }
    require(ordered && waves == schedule_.waves.size() && baselines == schedule_.baselines.size(), "the regions",
            "they must cover the waves and the baselines in order");
  }

  void check_aux_coverage() const {
    u64 comparisons = 0;
    u64 expressions = 0;
    bool ordered = true;
    for (const Op& op : schedule_.ops) {
      if (has_keys(op) ? op.aux_count == 0 : op.kind != OpKind::kFilter && op.kind != OpKind::kProject) continue;
      u64& covered = has_comparisons(op) ? comparisons : expressions;
      ordered = ordered && op.aux_offset == covered;
      covered += op.aux_count;
    }
    require(ordered && comparisons == schedule_.comparisons.size() && expressions == schedule_.expressions.size(),
            "the filters and projects", "they must cover their tables in order");
  }

  void walk_region(u32 index) const {
    const Header& header = tables_.header();
    const Region& region = schedule_.regions[index];
    require_no(check_region(header, index), fmt::format("region {}", index));
    take_baselines(header, region);
    bool novelty = false;
    for (const Op& op : schedule_.ops_in(region)) {
      const std::string what =
          fmt::format("op {} ({})", op.op_id, schedule_.labels.at(&op - schedule_.ops.data()).text);
      require_no(check_op(header, region, op), what);
      require(types_agree(op), what, "columns that are compared or copied must have one type");
      if (writes_output(op)) mark_written(header, op);
      novelty = novelty || (is_relational(op) && (op.flags & kNovelty) != 0);
    }
    require(region.flags != kRecursive || novelty, fmt::format("region {}", index),
            "a loop needs an op marked novelty");
  }

  /// What widths cannot tell: symbols from u32.
  [[nodiscard]] bool types_agree(const Op& op) const {
    if (!writes_output(op) || op.kind == OpKind::kUnit) return true;
    const Schema& out = schedule_.relations[op.out].schema;
    const Schema& left = schedule_.relations[op.in0].schema;
    const Schema& right = schedule_.relations[op.in1].schema;
    if (op.kind == OpKind::kProject) {
      const auto terms = schedule_.expressions_of(op);
      return std::equal(terms.begin(), terms.end(), out.begin(), [&](const Expression& term, ColumnType type) {
        return term.kind == TermKind::kConstant || left[term.column] == type;
      });
    }
    if (op.kind == OpKind::kFilter) {
      const auto tests = schedule_.comparisons_of(op);
      return out == left && std::all_of(tests.begin(), tests.end(), [&](const Comparison& test) {
               return test.left_kind == TermKind::kConstant || test.right_kind == TermKind::kConstant ||
                      left[test.left_column] == left[test.right_column];
             });
    }
    if (op.kind == OpKind::kUnion || op.kind == OpKind::kDiff) return out == left && out == right;
    Schema copied = left;
    if (op.kind == OpKind::kJoin) copied.insert(copied.end(), right.begin(), right.end());
    return out == copied && std::ranges::all_of(schedule_.keys_of(op),
                                                [&](const KeyPair& key) { return left[key.left] == right[key.right]; });
  }

  void check_heads() const {
    const auto& heads = schedule_.heads;
    require(std::set(heads.begin(), heads.end()).size() == heads.size(), "the heads", "they must be distinct");
    for (const u32 head : heads) {
      require(head < schedule_.relations.size() && schedule_.relations[head].flags == kPermanent, "the heads",
              "they must be permanent slots");
    }
    const auto& defaults = schedule_.default_winners;
    require(defaults.empty() || defaults.size() == heads.size(), "the heads", "each needs a default winner");
    for (u32 head = 0; head < defaults.size(); ++head) {
      const auto first = std::find_if(schedule_.ops.begin(), schedule_.ops.end(), [head](const Op& op) {
        return (op.flags & kWinner) != 0 && op.schema_winner_head == head;
      });
      require(first != schedule_.ops.end() && first->schema_winner_id == defaults[head],
              "head " + schedule_.relations[heads[head]].name,
              "its default winner must be that of its first marked op");
    }
  }

  const Schedule& schedule_;
  std::string_view origin_;
  HostTables tables_;
};

}  // namespace

void validate(const Schedule& schedule, std::string_view origin) { Validator(schedule, origin).run(); }

}  // namespace ptxtune::resident
