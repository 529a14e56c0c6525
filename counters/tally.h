#pragma once

#define REASON_NEVER_SCHEDULED "the event never had a turn on a counter"
