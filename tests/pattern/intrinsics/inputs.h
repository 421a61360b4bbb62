// The arguments of thread t: wide and narrow, of both signs, with 0 and the ends of the range among them.
#pragma once

#define DECLARE_INPUTS(t)                                                                            \
  const long long X = (long long)((t)*0x9E3779B97F4A7C15ULL) >> ((t) % 4 * 19);                      \
  const long long Y = (t) == 5   ? 0x7fffffff                                                        \
                      : (t) == 6 ? -0x80000000LL                                                     \
                                 : (long long)(((t) + 7) * 0xC2B2AE3D27D4EB4FULL) >> ((t) % 3 * 24); \
  const int x = (int)X, y = (int)Y, z = (t)*3;
