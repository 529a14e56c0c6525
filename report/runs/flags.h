#pragma once

#include "report/runs/run.h"
