/* Names of the types that the collector's parts refer to in a circle. */
#pragma once

typedef struct CprofCollector CprofCollector;
typedef struct CprofSeenThread CprofSeenThread;
