#include "base/memory.h"
#include "report/label.h"
#include "report/profile.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
