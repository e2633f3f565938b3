/*
 * screen.h
 *		Sorts a block's records into lines to skip, misshapen records, and rows.
 */
#ifndef AUDIT_FDW_SCREEN_H
#define AUDIT_FDW_SCREEN_H

#include "reader/layout.h"

extern void screen_records(Batch *batch, const Layout *layout, const Options *options);

#endif
