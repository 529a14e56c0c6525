#pragma once

#include "report/table/view.h"
