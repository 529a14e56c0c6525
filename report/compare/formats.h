#pragma once

#include "report/compare/findings.h"
