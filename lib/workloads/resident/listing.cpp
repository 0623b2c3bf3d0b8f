#include "workloads/resident/listing.hpp"

#include <algorithm>

#include "workloads/resident/device_image.hpp"

namespace ptxtune::resident {
namespace {

/// Empty where the stored type will do.
std::optional<ElementType> array_type(const std::vector<ValueKind>& columns) {
  if (std::ranges::count(columns, ValueKind::kNumber) == 0) return std::nullopt;
  return std::ranges::count(columns, ValueKind::kUnsigned) == 0 ? ElementType::kI32 : ElementType::kI64;
}

}  // namespace

void add_listings(Plan& plan, const Schedule& schedule, const StoreData& store) {
  std::vector<Output> outputs;
  std::string symbols_file;
  for (const u32 slot : schedule.heads) {
    const Relation& relation = schedule.relations[slot];
    if (!relation.listing) continue;
    const Listing& listing = *relation.listing;
    Output output{listing.name, column_buffers(relation), row_count(slot), true};
    for (const ValueKind kind : listing.columns) {
      if (kind == ValueKind::kSymbol && symbols_file.empty())
        symbols_file = store("symbols.bin", listing.legend->symbols);
      output.codings.push_back({.offset = kind == ValueKind::kNumber ? listing.legend->least_number : 0,
                                .names = kind == ValueKind::kSymbol ? symbols_file : ""});
    }
    output.type = array_type(listing.columns);
    output.texts = listing.texts;
    outputs.push_back(std::move(output));
    if (listing.prints_size) plan.trace.push_back({"printsize." + relation.name, row_count(slot)});
  }
  if (!outputs.empty()) plan.outputs = std::move(outputs);
}

}  // namespace ptxtune::resident
