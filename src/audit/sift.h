/*
 * sift.h
 *		Counts the rejects that several scans or workers have spooled, each of them once.
 */
#ifndef AUDIT_FDW_SIFT_H
#define AUDIT_FDW_SIFT_H

#include "audit/ledger.h"

extern void sift_spool(Ledger *ledger);

#endif
