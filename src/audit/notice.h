/*
 * notice.h
 *		The NOTICE with which a scan ends.
 */
#ifndef AUDIT_FDW_NOTICE_H
#define AUDIT_FDW_NOTICE_H

#include "audit/ledger.h"

extern bool notify_client(const Ledger *ledger);

#endif
