#pragma once

#include "report/export/json_out.h"
