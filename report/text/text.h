#pragma once

#include "report/formats.h"
