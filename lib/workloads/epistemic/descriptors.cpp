#include "base/files.hpp"
#include "ptx/epistemic/arguments.h"
#include "workloads/common/record_builder.hpp"
#include "workloads/epistemic/dispatch_plan.hpp"
#include "workloads/epistemic/reference.hpp"

namespace ptxtune::epistemic {
namespace {

Buffer descriptor(const char* name, Record record) {
  const auto len = static_cast<std::int64_t>(record.bytes.size());
  return {.name = name, .len = len, .role = Role::kIn, .init = std::move(record)};
}

template <typename T>
Buffer descriptor(const char* name, const std::vector<T>& values) {
  return descriptor(name, Record{std::string(bytes_of(values))});
}

class Descriptors {
 public:
  explicit Descriptors(const DispatchPlan& plan) : plan_(plan), problem_(plan.problem) {}

  std::vector<Buffer> build() {
    Record literals;
    std::vector<std::uint32_t> bound_literals;
    for (std::uint32_t l = 0; l < plan_.source_tables.size(); ++l) {
      workloads::append(literals, literal_record(l));
      if (problem_.literals[l].row_bound()) bound_literals.push_back(l);
    }
    Record heads;
    std::vector<device::HeadLiterals> head_literals;
    for (std::size_t h = 0; h < problem_.heads.size(); ++h) {
      workloads::append(heads, head_record(h));
      head_literals.push_back({problem_.literals_of(problem_.heads[h]), problem_.gates_of(problem_.heads[h])});
    }
    return {descriptor("keys", keys_),
            descriptor("literals", literals),
            descriptor("bound_literals", bound_literals),
            descriptor("heads", heads),
            descriptor("head_literals", head_literals),
            descriptor("constraints", problem_.constraints),
            descriptor("literals_of_reduction", literals_of_reduction())};
  }

 private:
  /// Adds a key to the run of them that `keys`, a field of `owner`, describes. A run is added without a break.
  template <typename Owner>
  void add_key(Owner& owner, device::Keys& keys, const Relation& relation, std::size_t column, const std::string& other,
               Bits constant = 0) {
    if (keys.count++ == 0) owner.point(keys.first, "keys", keys_.bytes.size());
    workloads::RecordBuilder<device::Key> key;
    key.point(key->column, input_column_name(relation, column));
    if (!other.empty()) key.point(key->other, other);
    key->constant = constant;
    key->bytes = size_of(element_type(relation.columns[column].type));
    workloads::append(keys_, key.record());
  }

  template <typename Owner>
  static void set_table(Owner& owner, device::RowSet& set, const TablePlace& place) {
    if (place.slots == 0) return;
    owner.point(set.slots, "zeroed", place.offset);
    set.mask = place.slots - 1;
  }

  Record literal_record(std::uint32_t l) {
    const Literal& literal = problem_.literals[l];
    const Relation& source = problem_.relations[literal.source];
    const std::size_t head = problem_.head_of(literal);
    workloads::RecordBuilder<device::Literal> record;
    for (std::size_t k = 0; k < literal.keys.size(); ++k) {
      if (literal.keys[k].mode == Key::Mode::kGround)
        add_key(record, record->ground, source, k, "", literal.keys[k].constant);
    }
    for (std::size_t k = 0; k < literal.keys.size(); ++k) {
      if (literal.keys[k].mode != Key::Mode::kBound) continue;
      add_key(record, record->bound, source, k,
              input_column_name(problem_.output_of(literal), literal.keys[k].output_column));
    }
    set_table(record, record->matching_rows, plan_.source_tables[l]);
    record.point(record->source_rows, "row_counts", sizeof(device::u32) * literal.source);
    record.point(record->output_rows, "row_counts", sizeof(device::u32) * problem_.heads[head].relation);
    record.point(record->row_hits, "zeroed", plan_.row_hits[head]);
    record->index = l;
    record->arity = static_cast<device::u32>(literal.keys.size());
    record->reduction = literal.reduction;
    return record.record();
  }

  Record head_record(std::size_t h) {
    const Head& head = problem_.heads[h];
    workloads::RecordBuilder<device::Head> record;
    if (plan_.last_stage == kLastStage) {
      for (const std::size_t column : problem_.final_columns(head)) {
        add_key(record, record->columns, problem_.relations[head.relation], column,
                final_column_name(problem_, head, column));
      }
    }
    set_table(record, record->distinct_rows, plan_.head_tables[h]);
    record.point(record->rows, "row_counts", sizeof(device::u32) * head.relation);
    record.point(record->row_hits, "zeroed", plan_.row_hits[h]);
    record->bound = problem_.literals_of(head) & problem_.row_bound_literals();
    record->wanted_hits = record->bound & ~problem_.negated_literals();
    return record.record();
  }

  [[nodiscard]] std::vector<std::uint64_t> literals_of_reduction() const {
    std::vector<std::uint64_t> sets(problem_.reductions);
    for (std::size_t bit = 0; bit < 64; ++bit) {
      sets[problem_.literals[bit % problem_.literals.size()].reduction] |= std::uint64_t{1} << bit;
    }
    return sets;
  }

  const DispatchPlan& plan_;
  const Problem& problem_;
  Record keys_;
};

}  // namespace

std::vector<Buffer> descriptor_buffers(const DispatchPlan& plan) { return Descriptors(plan).build(); }

}  // namespace ptxtune::epistemic
