#include "compile/standard_headers.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

// The C headers are written out, because CCCL's take longer to parse than a small kernel takes to compile. Their types
// are the ones that CCCL declares under NVRTC, so a source may include both.
namespace ptxtune::compile {
namespace {

std::string define(std::string_view signature, std::string_view value) {
  return fmt::format("#ifndef {}\n#define {} {}\n#endif\n", signature.substr(0, signature.find('(')), signature, value);
}

std::string alias(std::string_view name, std::string_view type) {
  return fmt::format("typedef {1} {0};\nnamespace std {{ using ::{0}; }}\n", name, type);
}

/// Puts built-in functions into namespace std; with `suffix`, also the variants that end in it.
std::string into_std(const std::string& names, std::string_view suffix = "") {
  std::istringstream list(names);
  std::string text;
  for (std::string name; list >> name;) text += fmt::format("using ::{0}; using ::{0}{1};\n", name, suffix);
  return fmt::format("namespace std {{\n{}}}\n", text);
}

std::string integer_family(std::string_view lower, std::string_view upper, int bits) {
  const std::string_view type = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long long";
  const std::string_view suffix = bits == 64 ? "LL" : "";
  const std::uint64_t most = UINT64_MAX >> (64 - bits);
  return alias(fmt::format("int{}_t", lower), fmt::format("signed {}", type)) +
         alias(fmt::format("uint{}_t", lower), fmt::format("unsigned {}", type)) +
         define(fmt::format("INT{}_MAX", upper), fmt::format("{}{}", most / 2, suffix)) +
         define(fmt::format("INT{}_MIN", upper), fmt::format("(-{}{} - 1)", most / 2, suffix)) +
         define(fmt::format("UINT{}_MAX", upper), fmt::format("{}{}{}", most, bits >= 32 ? "U" : "", suffix));
}

std::string stdint_text() {
  std::string text = "#include <stddef.h>\n";
  for (const int bits : {8, 16, 32, 64}) {
    text += integer_family(std::to_string(bits), std::to_string(bits), bits);
    text += integer_family(fmt::format("_least{}", bits), fmt::format("_LEAST{}", bits), bits);
    text += integer_family(fmt::format("_fast{}", bits), fmt::format("_FAST{}", bits), bits);
    text += define(fmt::format("INT{}_C(x)", bits), bits == 64 ? "x##LL" : "x");
    text += define(fmt::format("UINT{}_C(x)", bits), bits == 64 ? "x##ULL" : bits == 32 ? "x##U" : "x");
  }
  return text + integer_family("ptr", "PTR", 64) + integer_family("max", "MAX", 64) +
         define("SIZE_MAX", "18446744073709551615UL") + define("PTRDIFF_MAX", "9223372036854775807L");
}

std::string stddef_text() {
  return "namespace std { using ::size_t; using ::ptrdiff_t; typedef decltype(nullptr) nullptr_t; }\n" +
         define("NULL", "0") + define("offsetof(type, member)", "((size_t)__INTADDR__(&((type*)0)->member))");
}

/// From "NAME value NAME value".
std::string defines(const std::string& pairs) {
  std::istringstream list(pairs);
  std::string text;
  for (std::string name, value; list >> name >> value;) text += define(name, value);
  return text;
}

std::string limits_text() {
  return defines(
      "CHAR_BIT 8 SCHAR_MIN (-128) SCHAR_MAX 127 UCHAR_MAX 255 CHAR_MIN ((char)-1<0?-128:0) CHAR_MAX "
      "((char)-1<0?127:255) SHRT_MIN (-32768) SHRT_MAX 32767 USHRT_MAX 65535 INT_MIN (-2147483647-1) INT_MAX "
      "2147483647 "
      "UINT_MAX 4294967295U LONG_MIN (-9223372036854775807L-1) LONG_MAX 9223372036854775807L ULONG_MAX "
      "18446744073709551615UL LLONG_MIN (-9223372036854775807LL-1) LLONG_MAX 9223372036854775807LL ULLONG_MAX "
      "18446744073709551615ULL");
}

std::string float_text() {
  return defines(
      "FLT_RADIX 2 FLT_MANT_DIG 24 FLT_DIG 6 FLT_MIN_EXP (-125) FLT_MAX_EXP 128 FLT_MIN_10_EXP (-37) FLT_MAX_10_EXP 38 "
      "FLT_MIN 1.17549435e-38F FLT_MAX 3.40282347e+38F FLT_EPSILON 1.19209290e-7F DBL_MANT_DIG 53 DBL_DIG 15 "
      "DBL_MIN_EXP (-1021) DBL_MAX_EXP 1024 DBL_MIN_10_EXP (-307) DBL_MAX_10_EXP 308 DBL_MIN 2.2250738585072014e-308 "
      "DBL_MAX 1.7976931348623157e+308 DBL_EPSILON 2.2204460492503131e-16");
}

/// Only newer compilers can make these as constant expressions.
constexpr std::string_view kFloatFromBits = R"(#if __CUDACC_VER_MAJOR__ >= 13
#define PTXTUNE_FLOAT(bits) __builtin_bit_cast(float, bits)
#else
#define PTXTUNE_FLOAT(bits) __int_as_float(bits)
#endif
)";

std::string math_text() {
  return std::string(kFloatFromBits) +
         defines(
             "INFINITY PTXTUNE_FLOAT(0x7f800000) NAN PTXTUNE_FLOAT(0x7fc00000) HUGE_VALF INFINITY HUGE_VAL "
             "((double)INFINITY) "
             "M_E 2.7182818284590452354 M_LOG2E 1.4426950408889634074 M_LOG10E "
             "0.43429448190325182765 M_LN2 0.69314718055994530942 M_LN10 2.30258509299404568402 M_PI "
             "3.14159265358979323846 M_PI_2 1.57079632679489661923 M_PI_4 0.78539816339744830962 M_1_PI "
             "0.31830988618379067154 M_2_PI 0.63661977236758134308 M_2_SQRTPI 1.12837916709551257390 M_SQRT2 "
             "1.41421356237309504880 M_SQRT1_2 0.70710678118654752440") +
         into_std(
             "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim "
             "floor "
             "fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround "
             "modf nearbyint nextafter pow remainder remquo rint round scalbn sin sinh sqrt tan tanh tgamma trunc",
             "f") +
         into_std("abs isfinite isinf isnan signbit");
}

/// Where CCCL has no <cuda/std/algorithm>, these three are what kernels use of it.
constexpr std::string_view kAlgorithm = R"(#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
namespace std { using namespace ::cuda::std; }
#else
namespace std {
template <class V> __device__ constexpr const V& min(const V& a, const V& b) { return b < a ? b : a; }
template <class V> __device__ constexpr const V& max(const V& a, const V& b) { return a < b ? b : a; }
template <class V> __device__ constexpr const V& clamp(const V& v, const V& lo, const V& hi) {
  return v < lo ? lo : hi < v ? hi : v;
}
}
#endif
#include <utility>
)";

std::map<std::string, std::string, std::less<>> make_standard_headers() {
  std::map<std::string, std::string, std::less<>> headers;
  const auto add = [&](const std::string& name, std::string_view text) {
    headers[name] = fmt::format("#ifndef PTXTUNE_STD_{0}\n#define PTXTUNE_STD_{0}\n{1}#endif\n",
                                name.ends_with(".h") ? "c" + name.substr(0, name.size() - 2) : name, text);
  };
  const auto add_c = [&](const std::string& stem, const std::string& text) {
    add(stem + ".h", text);
    add("c" + stem, text);
  };
  add_c("stddef", stddef_text());
  add_c("stdint", stdint_text());
  add_c("inttypes", "#include <stdint.h>\n");
  add_c("limits", limits_text());
  add_c("float", float_text());
  add_c("math", math_text());
  add_c("assert", "");
  add_c("stdbool", "");
  add_c("stdio", "#include <stddef.h>\n" + into_std("printf"));
  add_c("stdlib", "#include <stddef.h>\n" + into_std("malloc free abs labs llabs"));
  add_c("string", "#include <stddef.h>\n" + into_std("memcpy memset"));
  add("algorithm", kAlgorithm);
  add("initializer_list", "");
  add("new", "");
  for (const char* name :
       {"array", "atomic", "bit", "bitset", "complex", "concepts", "functional", "iterator", "limits", "numbers",
        "numeric", "optional", "ratio", "span", "tuple", "type_traits", "utility", "variant"}) {
    add(name, fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", name));
  }
  return headers;
}

}  // namespace

const std::map<std::string, std::string, std::less<>>& standard_headers() {
  static const auto headers = make_standard_headers();
  return headers;
}

}  // namespace ptxtune::compile
