#pragma once

#include <optional>
#include <string_view>

#include "formats/plan.hpp"
#include "input/json_node.hpp"
#include "launch/formulas.hpp"

/// A plan's `formulas`. Structs are laid out there, and offsets are in bytes.
namespace ptxtune::formulas {

/// A number where the term is a constant integer, else its plain text. These throw InputError for a very long term.
Json as_json(const Term& term);
Json as_json(const NamedTerm& term);
Json as_json(const Buffer& buffer);
Json as_json(const Launch& launch);
Json as_json(const Formulas& formulas);

/// Nothing where the plan has none. Throws InputError.
std::optional<Formulas> formulas_of(const Plan& plan, std::string_view origin);

}  // namespace ptxtune::formulas
