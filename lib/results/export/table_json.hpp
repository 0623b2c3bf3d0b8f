#pragma once

#include <string_view>

#include "export/table.hpp"

namespace ptxtune::ship {

inline constexpr std::string_view kTableSchema = "ptxtune.table.v1";

/// The table for other languages. With formulas, it also says how to launch each kernel, and where its code is.
Json table_json(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

}  // namespace ptxtune::ship
