#include "formats/words.hpp"

#include "formats/serialize.hpp"

namespace ptxtune {

std::string_view name_of(Status status) { return wire::word_for(status); }
std::string_view name_of(StopReason reason) { return wire::word_for(reason); }
std::string_view name_of(Stopping stopping) { return wire::word_for(stopping); }
std::string_view name_of(CacheMode cache) { return wire::word_for(cache); }
std::string_view name_of(Objective objective) { return wire::word_for(objective); }
std::string_view name_of(GateVerdict verdict) { return wire::word_for(verdict); }
std::string_view name_of(Exclusion exclusion) { return wire::word_for(exclusion); }
std::string_view name_of(Role role) { return wire::word_for(role); }

}  // namespace ptxtune
