// The release, for C and C++. A program written against one compiles against every later one.
#pragma once

#define FELSEN_VERSION "1.1.0"
