#include "base/patterns.h"
