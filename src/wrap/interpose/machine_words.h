/* Declares and passes a function's arguments as whole machine words, without knowing their types. That suits MPI, whose
 * arguments are all integers and pointers. */
#pragma once

#include <stdint.h>

typedef uintptr_t word;

#define WORDS_0(each)
#define WORDS_1(each) each(0)
#define WORDS_2(each) WORDS_1(each), each(1)
#define WORDS_3(each) WORDS_2(each), each(2)
#define WORDS_4(each) WORDS_3(each), each(3)
#define WORDS_5(each) WORDS_4(each), each(4)
#define WORDS_6(each) WORDS_5(each), each(5)
#define WORDS_7(each) WORDS_6(each), each(6)
#define WORDS_8(each) WORDS_7(each), each(7)
#define WORDS_9(each) WORDS_8(each), each(8)
#define WORDS_10(each) WORDS_9(each), each(9)
#define WORDS_11(each) WORDS_10(each), each(10)
#define WORDS_12(each) WORDS_11(each), each(11)
#define WORDS_13(each) WORDS_12(each), each(12)
#define WORDS_14(each) WORDS_13(each), each(13)
#define WORDS_15(each) WORDS_14(each), each(14)
#define WORDS_16(each) WORDS_15(each), each(15)
#define AS_PARAMETER(i) word word_##i
#define AS_ARGUMENT(i) word_##i
#define AND_THEN(...) __VA_ARGS__ __VA_OPT__(, )
#define PARAMETERS(count) WORDS_##count(AS_PARAMETER)
#define ARGUMENTS(count) AND_THEN(WORDS_##count(AS_ARGUMENT))
