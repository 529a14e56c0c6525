#pragma once

#include "report/labels/label.h"
