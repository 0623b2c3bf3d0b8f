// Calls the launcher of twice.toml. Each argument is N,OFFSET,FACTOR, where the offset of x is in elements.
// It prints a line for each: "right" or "wrong" and the ID for aligned buffers, or else why the call was refused.
#include "host.h"
#include "tuned.h"

#ifndef SET_UP
#define SET_UP
#endif
#ifndef ELEMENTS
#define ELEMENTS problem.n
#endif
#ifndef EXPECTED
#define EXPECTED static_cast<float>(problem.factor) * x[offset + i]
#endif

int main(int argc, char** argv) {
  constexpr std::size_t kMargin = 64;
  constexpr float kJunk = -7;
  use_device(0);
  CUstream stream = new_stream();
  for (int at = 1; at < argc; ++at) {
    twice_problem problem{};
    std::size_t offset = 0;
    REQUIRE(std::sscanf(argv[at], "%ld,%zu,%lf", &problem.n, &offset, &problem.factor) > 0);
    SET_UP;
    const auto count = static_cast<std::size_t>(ELEMENTS);
    std::vector<float> x(offset + count + kMargin), untouched(count + kMargin, kJunk), expected = untouched;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 97);
    for (std::size_t i = 0; i < count; ++i) expected[i] = EXPECTED;
    void* const y = upload(stream, untouched);
    const float* const input = static_cast<float*>(upload(stream, x)) + offset;
    const std::string why = twice_why_refused(stream, problem, y, input);
    REQUIRE(download<float>(stream, y, untouched.size()) == untouched);
    const bool is_queued = twice_launch(stream, problem, y, input) == CUDA_SUCCESS;
    const std::vector<float> got = download<float>(stream, y, untouched.size());
    REQUIRE(is_queued == why.empty() && (is_queued || got == untouched));
    std::puts(is_queued ? ((got == expected ? "right " : "wrong ") + std::string(twice_choice(problem))).c_str() : why.c_str());
  }
}
