#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/sweep.hpp"

/// What a kernel serves, in words.
namespace ptxtune::report {

/// "16,384".
std::string grouped(std::int64_t number);
/// "n from 256 to 16,384, a multiple of 4"; "k = 2,048"; "any m".
std::string span_text(const std::string& constant, const Span& span);
/// "x aligned to 16".
std::string alignment_text(const std::string& buffer, std::uint32_t bytes);
/// All of it, parted by semicolons. The tuned problems go without saying, unless there is nothing else.
std::string serves_text(const Service& service);

/// Those of every problem, in the order of the table's members. `start` comes last unless it is one.
std::vector<const Service*> services_of(const Results& results);

}  // namespace ptxtune::report
