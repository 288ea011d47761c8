/* The Makefile reads this too, for the package and the man page. */
#pragma once

#define VERSION "0.1.0"
