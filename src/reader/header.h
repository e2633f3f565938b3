/*
 * header.h
 *		Finds a file's header, and with it its delimiter.
 */
#ifndef AUDIT_FDW_HEADER_H
#define AUDIT_FDW_HEADER_H

#include "reader/layout.h"
#include "reader/segment.h"

extern int read_header(Layout *layout, Segment *segment, Columns *columns, const HeaderName *names,
					   Records *scratch);

#endif
