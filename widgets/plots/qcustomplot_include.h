#pragma once

// QCustomPlot needs two of the keywords that QT_NO_KEYWORDS removes. It is slow to compile, so only
// plot.cpp includes this header.

// NOLINTBEGIN(readability-identifier-naming)
#define signals Q_SIGNALS
#define foreach Q_FOREACH
// NOLINTEND(readability-identifier-naming)
#include <qcustomplot.h>
#undef signals
#undef foreach
