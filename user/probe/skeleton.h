/* The generated skeleton names the shared types, but includes none of their headers. */
#pragma once

#include "map_layouts.h"

#include "bpfprof.skel.h"
